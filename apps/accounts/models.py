from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.secrets import SealedField, unseal
from apps.core.text import validate_endpoint, validate_slug
from apps.hosts.models import Host
from apps.projects.models import Project
from apps.runner.protocol import Endpoint

# The gateway admits one exact model per turn, so the short names are settled here and not by the CLI.
MODEL_NAMES = {
    "": "claude-sonnet-5-6",
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}
SCRIPTED_MODEL = "scripted"
validate_model = RegexValidator(r"\A\w[\w.:/@+-]*\Z", _("Give one model name, such as sonnet or claude-opus-5-6."))


class Account(models.Model):
    class Runtime(models.TextChoices):
        CLAUDE = "claude", "Claude Code"

    slug = models.CharField(
        _("name"),
        max_length=50,
        unique=True,
        validators=[validate_slug],
        help_text=_("A short name, such as anthropic or team-key."),
        error_messages={"unique": _("Another account has this name.")},
    )
    runtime = models.CharField(
        _("runtime"),
        max_length=20,
        choices=Runtime.choices,
        default=Runtime.CLAUDE,
        error_messages={"invalid_choice": _("This version runs only claude, not %(value)s.")},
    )
    scripted = models.BooleanField(
        _("scripted model"),
        default=False,
        help_text=_("Needs no key and costs nothing. The real CLI runs, but its replies come from a fixed script."),
    )
    api_key = SealedField(_("API key"), blank=True)
    base_url = models.CharField(
        _("base URL"),
        max_length=300,
        blank=True,
        validators=[validate_endpoint],
        help_text=_("For a compatible endpoint: what ANTHROPIC_BASE_URL would hold. Empty means Anthropic."),
    )
    model = models.CharField(
        _("default model"),
        max_length=100,
        blank=True,
        validators=[validate_model],
        help_text=_("For workers that name none. Empty means sonnet."),
    )
    max_concurrent = models.PositiveSmallIntegerField(
        _("turns at once"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("Further turns wait. Empty means no limit."),
    )
    projects = models.ManyToManyField(
        Project,
        blank=True,
        related_name="accounts",
        verbose_name=_("projects"),
        help_text=_("Their admins can give this account to workers."),
    )
    share_on_use = models.BooleanField(
        _("share on use"),
        default=True,
        help_text=_("A site admin can also give it to a worker of another project, which adds that project here."),
    )
    host = models.ForeignKey(Host, models.PROTECT, verbose_name=_("host"))
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    audited = (
        *("slug", "runtime", "scripted", "api_key", "base_url", "model"),
        *("max_concurrent", "projects", "share_on_use"),
    )

    class Meta:
        verbose_name = _("account")

    def __str__(self) -> str:
        return _("%s (scripted model)") % self.slug if self.scripted else self.slug

    def get_api_key_display(self) -> str:
        return str(_("Stored, encrypted")) if self.api_key else ""

    def choose_model(self, wanted: str = "") -> str:
        name = wanted or self.model
        return SCRIPTED_MODEL if self.scripted else MODEL_NAMES.get(name.lower(), name)

    def build_endpoint(self) -> Endpoint:
        return Endpoint(base_url=self.base_url, api_key=unseal(self.api_key), scripted=self.scripted)
