from uuid import uuid4

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account
from apps.chat.models import Channel, Message, Trust
from apps.people.models import Person
from apps.projects.models import ProjectRow
from apps.workers.models import Worker


class Seat(ProjectRow):
    """One worker in one channel at one trust level."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="seats")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="seats")
    trust = models.CharField(max_length=10, choices=Trust.choices)
    # Names its folders on the host.
    key = models.UUIDField(default=uuid4, unique=True)
    session = models.UUIDField(null=True)
    # The last message that its CLI session was told of.
    seen_seq = models.BigIntegerField(default=0)
    context_tokens = models.IntegerField(default=0)
    # A session that was last told of anything before this message is not resumed.
    fresh_after_seq = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel", "worker", "trust"], name="one_seat_per_place")]


class Chain(ProjectRow):
    """All that follows from one trigger. Workers in it act on behalf of `starter`, and never with more."""

    starter = models.ForeignKey(Person, models.PROTECT, related_name="+")
    trust = models.CharField(max_length=10, choices=Trust.choices)
    origin_kind = models.CharField(max_length=30)
    origin_id = models.BigIntegerField()
    turns_used = models.IntegerField(default=0)
    limit_notice = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="paused_chain")
    continued = models.BooleanField(default=False)


class Turn(ProjectRow):
    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Working")
        WAITING = "waiting", _("Waiting for approval")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        STOPPED = "stopped", _("Stopped")

    seat = models.ForeignKey(Seat, models.CASCADE, related_name="turns")
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="turns", verbose_name=_("channel"))
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+", verbose_name=_("worker"))
    chain = models.ForeignKey(Chain, models.CASCADE, related_name="turns")
    account = models.ForeignKey(Account, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(_("state"), max_length=10, choices=State.choices, default=State.QUEUED)
    # Counts claims. A write that names an older attempt is refused.
    attempt = models.IntegerField(default=0)
    # Attempts that a crash ended. Only these count towards giving up.
    crashes = models.IntegerField(default=0)
    # A waiting turn with no lease is parked: it has no thread and no process.
    lease_until = models.DateTimeField(null=True)
    # While queued: when the clock sends it to Celery again.
    resend_at = models.DateTimeField()
    # Its reply, or the notice of why there is none.
    outcome = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="turn")
    retried = models.BooleanField(default=False)
    # The board's task that its cost counts towards.
    task_id = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(_("started"), auto_now_add=True)
    ended_at = models.DateTimeField(_("ended"), null=True)

    class Meta:
        verbose_name = _("turn")
        constraints = [
            models.UniqueConstraint(fields=["seat"], condition=models.Q(ended_at=None), name="one_turn_per_seat")
        ]
        indexes = [
            models.Index(fields=["project", "id"], name="turn_list"),
            models.Index(fields=["task_id"], condition=models.Q(task_id__isnull=False), name="turn_task"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class Delivery(ProjectRow):
    """One message owed to one worker."""

    class State(models.TextChoices):
        QUEUED = "queued", _("queued")
        RUNNING = "running", _("working")
        ANSWERED = "answered", _("answered")
        FAILED = "failed", _("failed")
        STOPPED = "stopped", _("stopped")
        PAUSED = "paused", _("paused")
        REFUSED = "refused", _("not woken")

    class Reason(models.TextChoices):
        BUSY = "busy", _("waiting for its current turn to end")
        ACCOUNT_BUSY = "account_busy", _("waiting for a free place on its account")
        HOST_BUSY = "host_busy", _("waiting for a free place on its host")
        CLONING = "cloning", _("waiting for the repository to be cloned")
        DISK_LOW = "disk_low", _("waiting, because its host's disk is nearly full")
        HOST_OFFLINE = "host_offline", _("waiting for its host to come back")
        APPROVAL = "approval", _("waiting for an approval")
        INTERRUPTED = "interrupted", _("was cut off, and will carry on")
        NOTHING_TO_ADD = "nothing_to_add", _("had nothing to add")
        CHAIN_LIMIT = "chain_limit", _("paused at the turn limit")
        TOO_MANY = "too_many", _("not woken: a worker's message wakes at most three")
        NOT_ALLOWED = "not_allowed", _("not woken: the writer may not wake it")
        NOT_HERE = "not_here", _("not woken: it is not in this channel")
        RETIRED = "retired", _("not woken: it has retired")
        NO_ACCOUNT = "no_account", _("not woken: its account is no longer shared with this project")
        STARTER_GONE = "starter_gone", _("not woken: the person who asked no longer has access")
        TASK_CHANGED = "task_changed", _("not woken: the task has moved on")
        DELETED = "deleted", _("not woken: the message was deleted")

    message = models.ForeignKey(Message, models.CASCADE, related_name="deliveries", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+")
    # A refused delivery has none.
    seat = models.ForeignKey(Seat, models.CASCADE, null=True, related_name="deliveries")
    chain = models.ForeignKey(Chain, models.CASCADE, related_name="deliveries")
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, related_name="deliveries")
    # A person asked for it themselves, so it is never delayed, capped or answered with silence.
    direct = models.BooleanField()
    state = models.CharField(max_length=10, choices=State.choices, default=State.QUEUED)
    reason = models.CharField(max_length=20, choices=Reason.choices, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "worker"], name="one_delivery_per_recipient")]
        indexes = [models.Index(fields=["seat"], condition=models.Q(state="queued"), name="delivery_pending")]

    @property
    def status(self) -> str:
        return self.get_reason_display() or self.get_state_display()
