from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.accounts.models import Account, validate_model
from apps.core.secrets import SealedField, unseal
from apps.core.text import validate_endpoint, validate_inner_path, validate_slug
from apps.hosts.addresses import locate_url
from apps.hosts.models import is_listed
from apps.projects.models import ProjectRow
from apps.runner.protocol import McpEndpoint

TOOLS = {
    "Read": _("Read files"),
    "Glob": _("Find files"),
    "Grep": _("Search in files"),
    "Edit": _("Edit files"),
    "Write": _("Write files"),
    "Bash": _("Run commands"),
    "WebFetch": _("Fetch web pages"),
    "WebSearch": _("Search the web, through the model's provider"),
}


def list_default_tools() -> list[str]:
    return [name for name in TOOLS if not name.startswith("Web")]


class McpServer(ProjectRow):
    slug = models.CharField(
        _("name"),
        max_length=30,
        validators=[
            RegexValidator(
                r"\A(?!room\Z)[a-z0-9]+(-[a-z0-9]+)*\Z",
                _("Use lower-case letters, digits and hyphens, and not “room”."),
            )
        ],
        help_text=_("Rules call its tools mcp__NAME__TOOL."),
    )
    url = models.CharField(
        _("URL"), max_length=300, validators=[validate_endpoint], help_text=_("Its Streamable HTTP endpoint.")
    )
    header = models.CharField(
        _("credential's header"),
        max_length=64,
        default="Authorization",
        validators=[
            RegexValidator(r"\A[A-Za-z][A-Za-z0-9-]*\Z", _("A header's name has letters, digits and hyphens."))
        ],
    )
    secret = SealedField(_("credential"), blank=True)
    # A site admin entered the URL, so it may be a private address.
    vouched_for = models.BooleanField(default=False)

    audited = ("slug", "url", "header", "secret", "vouched_for")

    class Meta:
        verbose_name = _("MCP server")
        constraints = [
            models.UniqueConstraint(
                fields=["project", "slug"],
                name="one_server_per_name",
                violation_error_code="slug",
                violation_error_message=_("Another server here has this name."),
            )
        ]

    def __str__(self) -> str:
        return self.slug

    def get_secret_display(self) -> str:
        return str(_("Stored, encrypted")) if self.secret else ""

    def build_endpoint(self) -> McpEndpoint:
        private = self.vouched_for or is_listed(*locate_url(self.url))
        return McpEndpoint(
            name=self.slug, url=self.url, header=self.header, secret=unseal(self.secret), may_be_private=private
        )


class AllowedHost(ProjectRow):
    """One that the project's workers reach without asking."""

    address = models.CharField(
        _("address"), max_length=300, help_text=_("A host or *.domain, with :port unless it is 80 or 443.")
    )
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    audited = ("address",)

    class Meta:
        verbose_name = _("allowed host")
        constraints = [
            models.UniqueConstraint(
                fields=["project", "address"],
                name="one_row_per_host",
                violation_error_code="address",
                violation_error_message=_("This host is allowed already."),
            )
        ]

    def __str__(self) -> str:
        return self.address


def _build_rules_field(name: StrOrPromise, help_text: StrOrPromise) -> models.TextField:
    return models.TextField(name, blank=True, validators=[MaxLengthValidator(50_000)], help_text=help_text)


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
        FULL = "full", _("Full")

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
        help_text=_(
            "Manual asks for all but reading in its own folder. Auto also edits there, and runs everyday build, test "
            "and local git commands. Full asks nothing."
        ),
    )
    allow_rules = _build_rules_field(_("allow"), _("One rule a line, such as Bash(npm test:*) or Edit(docs/**)."))
    ask_rules = _build_rules_field(_("ask"), _("These ask, even where they would be allowed. Full ignores them."))
    deny_rules = _build_rules_field(_("deny"), _("Such as Bash(git push:*) or Read(.env). Deny wins over all else."))
    tools = models.JSONField(_("tools"), default=list_default_tools, blank=True)
    mcp_servers = models.ManyToManyField(McpServer, blank=True, related_name="+", verbose_name=_("MCP servers"))
    subfolder = models.CharField(
        _("working subfolder"),
        max_length=200,
        blank=True,
        validators=[validate_inner_path],
        help_text=_("Where in its checkout it starts, such as apps/api. Rules' paths still start at the top."),
    )
    turn_minutes = models.FloatField(
        _("minutes per turn"),
        default=60,
        validators=[MinValueValidator(0.1), MaxValueValidator(24 * 60)],
        help_text=_("A turn is ended after this long. Waiting for people does not count."),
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
        *("allow_rules", "ask_rules", "deny_rules", "tools", "mcp_servers", "subfolder", "turn_minutes"),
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

    def has_tool(self, name: str) -> bool:
        kind, _, rest = name.partition("__")
        return self.mcp_servers.filter(slug=rest.partition("__")[0]).exists() if kind == "mcp" else name in self.tools
