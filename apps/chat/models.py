from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.text import validate_slug
from apps.people.models import Person
from apps.projects.models import ProjectRow
from apps.workers.models import Worker

MAX_MESSAGE_CHARACTERS = 100_000


class Trust(models.TextChoices):
    FULL = "full", _("Full")
    GUEST = "guest", _("Guest")


class Channel(ProjectRow):
    class Kind(models.TextChoices):
        OPEN = "open", _("Open to all members")
        PRIVATE = "private", _("Private")
        DIRECT = "direct", _("Direct")

    slug = models.CharField(_("short name"), max_length=50, validators=[validate_slug], help_text=_("Used in links."))
    name = models.CharField(_("name"), max_length=100)
    kind = models.CharField(_("kind"), max_length=10, choices=Kind.choices, default=Kind.OPEN)
    has_all_workers = models.BooleanField(
        _("every worker is here"), default=True, help_text=_("If not, only those ticked below are.")
    )
    workers = models.ManyToManyField(Worker, blank=True, related_name="+", verbose_name=_("workers"))
    coordinator = models.ForeignKey(
        Worker,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("coordinator"),
        help_text=_("Empty means the project's coordinator."),
    )
    wakes_coordinator = models.BooleanField(_("a message that mentions nobody wakes the coordinator"), default=True)
    opened_by = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")
    # The channel whose work was taken aside into this one.
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    has_reported = models.BooleanField(default=False)
    # It stays out of the sidebar until it has a later message than this.
    closed_at_seq = models.BigIntegerField(default=-1)
    # Messages are numbered by `seq`. Every event, a new message or a change to one, is numbered by `rev`.
    last_seq = models.BigIntegerField(default=0)
    last_rev = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    audited = ("slug", "name", "kind", "has_all_workers", "workers", "coordinator", "wakes_coordinator")

    class Meta:
        verbose_name = _("channel")
        constraints = [
            models.UniqueConstraint(
                fields=["project", "slug"],
                name="one_channel_per_slug",
                violation_error_code="slug",
                violation_error_message=_("This short name is taken."),
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("channel", args=[self.project.slug, self.slug])

    @property
    def icon(self) -> str:
        return "corner-down-right" if self.parent_id else {"open": "hash", "private": "lock"}.get(self.kind, "at-sign")

    @property
    def is_confidential(self) -> bool:
        return self.kind != Channel.Kind.OPEN

    @property
    def audit_label(self) -> str:
        return f"({self.kind}, {self.pk})" if self.is_confidential else f"#{self.slug}"


class Participant(ProjectRow):
    """Someone who was added to a channel: a member to a private one, or a guest to any."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="participants")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+", verbose_name=_("person"))
    # A member who becomes a guest keeps none of their channels.
    as_guest = models.BooleanField(_("guest"), default=False)
    may_post = models.BooleanField(_("may post"), default=False)
    may_address = models.BooleanField(_("may address workers"), default=False)

    audited = ("person", "as_guest", "may_post", "may_address")

    class Meta:
        verbose_name = _("participant")
        constraints = [models.UniqueConstraint(fields=["channel", "person"], name="one_place_per_channel")]

    def __str__(self) -> str:
        return self.person.display_name

    @property
    def is_confidential(self) -> bool:
        return self.channel.is_confidential

    @property
    def audit_label(self) -> str:
        return f"{'' if self.is_confidential else self.person.email} → {self.channel.audit_label}".strip()


class Message(ProjectRow):
    class Kind(models.TextChoices):
        PERSON = "person"
        WORKER = "worker"
        SYSTEM = "system"

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="messages", db_index=False)
    seq = models.BigIntegerField()
    rev = models.BigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind.choices)
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+")
    worker = models.ForeignKey(Worker, models.PROTECT, null=True, related_name="+")
    trust = models.CharField(max_length=10, choices=Trust.choices, default=Trust.FULL)
    # The chain in which a worker wrote it.
    chain_id = models.BigIntegerField(null=True)
    text = models.TextField()
    html = models.TextField(blank=True)
    words = SearchVectorField(default="")
    has_files = models.BooleanField(default=False)
    # In the same channel, or in the one that this channel was taken aside from.
    reply_to = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # Chosen by the sender, so that sending again makes no second message.
    key = models.CharField(max_length=100, blank=True)
    # A notice is kept untranslated, with its blanks apart, so that each reader gets their own language.
    phrase = models.TextField(blank=True)
    blanks = models.JSONField(default=dict)
    # Names the controls that a higher app shows with it.
    card = models.CharField(max_length=20, blank=True)
    members_only = models.BooleanField(default=False)
    woke_nobody = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("message")
        constraints = [
            models.UniqueConstraint(fields=["channel", "seq"], name="one_message_per_seq"),
            models.UniqueConstraint(
                fields=["channel", "person", "key"], condition=~models.Q(key=""), name="one_message_per_key"
            ),
        ]
        indexes = [
            models.Index(fields=["channel", "rev"], name="message_changes"),
            GinIndex(fields=["words"], name="message_search"),
            models.Index(fields=["chain_id"], condition=models.Q(chain_id__isnull=False), name="message_chain"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"

    @property
    def author(self) -> Person | Worker | None:
        return self.worker or self.person

    @property
    def notice(self) -> str:
        return gettext(self.phrase) % self.blanks


class Attachment(ProjectRow):
    # Those that a browser shows and cannot run. SVG can hold scripts.
    IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")

    message = models.ForeignKey(Message, models.CASCADE, related_name="attachments")
    # In Django's storage.
    path = models.CharField(max_length=100)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=100)
    size = models.IntegerField()

    @property
    def is_image(self) -> bool:
        return self.kind in self.IMAGES


class ReadMark(ProjectRow):
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+", db_index=False)
    seq = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "channel"], name="one_mark_per_channel")]


class Ping(ProjectRow):
    """An item in a person's inbox. It is deleted once it is dealt with."""

    class Kind(models.TextChoices):
        APPROVAL = "approval", _("Approval")
        QUESTION = "question", _("Question")
        MENTION = "mention", _("Mention")
        TASK = "task", _("Task")

    person = models.ForeignKey(Person, models.CASCADE, related_name="+", db_index=False)
    message = models.ForeignKey(Message, models.CASCADE, related_name="pings")
    kind = models.CharField(max_length=10, choices=Kind.choices)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "message"], name="one_ping_per_message")]
