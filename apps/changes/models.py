from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.secrets import SealedField
from apps.core.text import validate_endpoint, validate_slug
from apps.projects.models import Project, ProjectRow
from apps.turns.models import Seat

validate_branch = RegexValidator(r"\A(?!.*\.\.)\w[\w./+@-]*\Z", _("Give a branch's name, such as main."))


class Repository(ProjectRow):
    class State(models.TextChoices):
        CLONING = "cloning", _("Cloning")
        READY = "ready", _("Ready")
        FAILED = "failed", _("Failed")

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    location = models.CharField(
        _("URL or path"),
        max_length=500,
        help_text=_("An https or ssh URL. A site admin can also give a repository's folder on this machine."),
    )
    # A site admin entered it, so it may be a private address.
    vouched_for = models.BooleanField(default=False)
    token = SealedField(_("token"), blank=True)
    ssh_key = SealedField(blank=True)
    ssh_public_key = models.CharField(_("deploy key"), max_length=200, blank=True)
    base = models.CharField(
        _("base branch"),
        max_length=200,
        blank=True,
        validators=[validate_branch],
        help_text=_("Empty means its default."),
    )
    api_url = models.CharField(
        _("GitHub API URL"),
        max_length=300,
        blank=True,
        validators=[validate_endpoint],
        help_text=_("Only for GitHub Enterprise Server: https://HOST/api/v3"),
    )
    goes_without = models.BooleanField(
        _("go without submodules and LFS"),
        default=False,
        help_text=_("Workers then get empty folders for submodules, and pointer files for what is in LFS."),
    )
    setup_command = models.TextField(
        _("set-up command"), blank=True, help_text=_("Run once in each new checkout, and again when you change it.")
    )
    test_command = models.TextField(_("test command"), blank=True, help_text=_("What Check runs, after the set-up."))
    state = models.CharField(_("state"), max_length=10, choices=State.choices, default=State.CLONING)
    problem = models.TextField(blank=True)
    fetched_at = models.DateTimeField(_("last fetched"), null=True, blank=True)

    audited = (
        "location",
        "vouched_for",
        "token",
        "ssh_key",
        "ssh_public_key",
        "base",
        "api_url",
        "goes_without",
        "setup_command",
        "test_command",
    )

    class Meta:
        verbose_name = _("repository")

    def __str__(self) -> str:
        return self.location

    @property
    def is_local(self) -> bool:
        return self.location.startswith("/")


class Setting(ProjectRow):
    """A variable in every sandbox of the project, or a file in every checkout."""

    class Kind(models.TextChoices):
        VARIABLE = "variable", _("Variable")
        FILE = "file", _("File")

    kind = models.CharField(_("kind"), max_length=10, choices=Kind.choices, default=Kind.VARIABLE)
    name = models.CharField(
        _("name"), max_length=200, help_text=_("Such as DATABASE_URL, or a path such as web/.npmrc.")
    )
    value = SealedField(_("value"), blank=True)
    masked = models.BooleanField(
        _("mask it"),
        default=True,
        help_text=_("Hides values of 8 characters or more in messages, cards, diffs and logs."),
    )

    audited = ("kind", "name", "value", "masked")

    class Meta:
        verbose_name = _("setting")
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind", "name"],
                name="one_setting_per_name",
                violation_error_code="name",
                violation_error_message=_("This name is taken."),
            )
        ]

    def __str__(self) -> str:
        return self.name


class Service(ProjectRow):
    """A TCP server that the project's sandboxes reach on a loopback port."""

    slug = models.CharField(_("name"), max_length=50, validators=[validate_slug], help_text=_("Workers are told this."))
    host = models.CharField(
        _("host"),
        max_length=253,
        validators=[RegexValidator(r"\A[\w.:-]+\Z")],
        help_text=_("As this machine reaches it."),
    )
    port = models.PositiveIntegerField(_("port"), validators=[MinValueValidator(1), MaxValueValidator(65535)])
    inner_port = models.PositiveIntegerField(
        _("port in the sandbox"),
        validators=[MinValueValidator(1024), MaxValueValidator(28000)],
        help_text=_("Workers connect to 127.0.0.1 on this port, without asking."),
    )

    audited = ("slug", "host", "port", "inner_port")

    class Meta:
        verbose_name = _("service")
        constraints = [
            models.UniqueConstraint(
                fields=["project", "inner_port"],
                name="one_service_per_port",
                violation_error_code="inner_port",
                violation_error_message=_("Another service has this port."),
            )
        ]

    def __str__(self) -> str:
        return self.slug


class Checkout(ProjectRow):
    seat = models.OneToOneField(Seat, models.CASCADE, related_name="checkout")
    # As last seen. Empty once it has been reclaimed.
    branch = models.CharField(_("branch"), max_length=250, blank=True)
    # The last task that it started a branch for.
    task_id = models.BigIntegerField(null=True)
    # The set-up command that has run in it.
    set_up_with = models.TextField(blank=True)
    size = models.BigIntegerField(_("size"), null=True)
    used_at = models.DateTimeField(_("last used"))
    surveyed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("checkout")

    def __str__(self) -> str:
        return f"{self.seat.worker} · {self.seat.channel}"

    @property
    def audit_label(self) -> str:
        return f"{self.seat.worker} {self.seat.channel.audit_label}"


class Branch(ProjectRow):
    """What we last saw of one of a seat's branches, and what people have done with it."""

    checkout = models.ForeignKey(Checkout, models.CASCADE, related_name="branches")
    name = models.CharField(_("branch"), max_length=250)
    commit = models.CharField(max_length=40)
    ahead = models.IntegerField(_("commits"), default=0)
    pushed = models.CharField(max_length=40, blank=True)
    pull = models.IntegerField(_("pull request"), null=True)
    # Its commit when it reached the base.
    merged = models.CharField(max_length=40, blank=True)
    changed_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        verbose_name = _("branch")
        constraints = [models.UniqueConstraint(fields=["checkout", "name"], name="one_row_per_branch")]

    def __str__(self) -> str:
        return f"{self.checkout.seat.worker.handle}/{self.name}"

    @property
    def target(self) -> str:
        """Its name in the project's real repository."""
        return f"agentroom/{self}"

    @property
    def is_merged(self) -> bool:
        return self.merged == self.commit

    @property
    def audit_label(self) -> str:
        return f"#{self.pk}" if self.checkout.seat.channel.is_confidential else str(self)


class Check(ProjectRow):
    """One run of the test command, in a throwaway checkout of a branch or of the base."""

    class State(models.TextChoices):
        RUNNING = "running", _("Running")
        PASSED = "passed", _("Passed")
        FAILED = "failed", _("Failed")

    branch = models.ForeignKey(Branch, models.CASCADE, null=True, related_name="checks")
    commit = models.CharField(max_length=40, blank=True)
    state = models.CharField(max_length=10, choices=State.choices, default=State.RUNNING)
    log = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("check")

    def __str__(self) -> str:
        return f"#{self.pk}"
