from django.core.validators import MaxLengthValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Account, validate_model
from apps.core.text import validate_slug
from apps.projects.models import ProjectRow


class Worker(ProjectRow):
    class Colour(models.TextChoices):
        INDIGO = "indigo", _("Indigo")
        TEAL = "teal", _("Teal")
        AMBER = "amber", _("Amber")
        ROSE = "rose", _("Rose")
        SKY = "sky", _("Sky")
        GREEN = "green", _("Green")
        VIOLET = "violet", _("Violet")
        ORANGE = "orange", _("Orange")

    class Autonomy(models.TextChoices):
        MANUAL = "manual", _("Manual")
        AUTO = "auto", _("Auto")

    handle = models.CharField(
        _("handle"), max_length=32, validators=[validate_slug], help_text=_("What people type after @ to wake it.")
    )
    name = models.CharField(_("name"), max_length=100, help_text=_("Shown beside its messages."))
    role = models.CharField(_("role"), max_length=200, help_text=_("A few words. Its teammates are told this."))
    colour = models.CharField(_("colour"), max_length=10, choices=Colour.choices, default=Colour.INDIGO)
    soul = models.TextField(
        _("soul"),
        blank=True,
        validators=[MaxLengthValidator(50_000)],
        help_text=_("Who it is and how it works, in Markdown. A change applies from its next turn."),
    )
    # Only a retired worker has none.
    account = models.ForeignKey(
        Account,
        models.PROTECT,
        null=True,
        verbose_name=_("account"),
        help_text=_("A site admin adds and shares these."),
    )
    model = models.CharField(
        _("model"),
        max_length=100,
        blank=True,
        validators=[validate_model],
        help_text=_("sonnet, opus, haiku or a full model name. Empty means the account's default."),
    )
    coordinator = models.BooleanField(
        _("coordinator"), default=False, help_text=_("Answers messages that mention nobody. A project has one.")
    )
    autonomy = models.CharField(
        _("autonomy"),
        max_length=10,
        choices=Autonomy.choices,
        default=Autonomy.MANUAL,
        help_text=_("Manual asks for all but reading in its own folder. Auto also edits files there."),
    )
    specialities = models.CharField(
        _("specialities"),
        max_length=200,
        blank=True,
        help_text=_("Tags, between commas. Its teammates are told these."),
    )
    wakes_anyone = models.BooleanField(
        _("may wake any teammate"), default=True, help_text=_("If not, it may wake only those ticked below.")
    )
    can_message = models.ManyToManyField(
        "self", symmetrical=False, blank=True, related_name="+", verbose_name=_("may wake")
    )
    created_at = models.DateTimeField(_("added"), auto_now_add=True)
    retired_at = models.DateTimeField(null=True, blank=True)

    audited = (
        *("handle", "name", "role", "colour", "soul", "account", "model", "coordinator", "autonomy"),
        *("specialities", "wakes_anyone", "can_message"),
    )

    class Meta:
        verbose_name = _("worker")
        constraints = [
            models.UniqueConstraint(
                fields=["project", "handle"],
                condition=models.Q(retired_at=None),
                name="one_worker_per_handle",
                violation_error_code="handle",
                violation_error_message=_("Another worker here has this handle."),
            )
        ]

    def __str__(self) -> str:
        return f"@{self.handle}"

    @property
    def display_name(self) -> str:
        return self.name
