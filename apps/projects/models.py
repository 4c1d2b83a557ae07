from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _
from django_scopes import ScopedManager

from apps.core.permissions import Role
from apps.core.text import validate_slug
from apps.people.models import Person


class Project(models.Model):
    name = models.CharField(_("name"), max_length=100)
    slug = models.CharField(
        _("short name"),
        max_length=50,
        unique=True,
        validators=[validate_slug],
        help_text=_("Used in links and in the API."),
        error_messages={"unique": _("Another project has this short name.")},
    )
    chain_turns = models.PositiveSmallIntegerField(
        _("turns per chain"),
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(200)],
        help_text=_("How many turns may follow from one message before the workers wait for a person."),
    )
    admins_approve = models.BooleanField(
        _("only admins approve"), default=False, help_text=_("Otherwise any member who can read the channel does.")
    )
    asks_before_deleting = models.BooleanField(
        _("ask before deleting files"),
        default=False,
        help_text=_("At Auto, deleting files in a worker's own folder then asks. Otherwise it is denied."),
    )
    approval_hours = models.PositiveSmallIntegerField(
        _("hours to approve"),
        default=24,
        validators=[MinValueValidator(1), MaxValueValidator(24 * 30)],
        help_text=_("A request that nobody answers in this time is denied."),
    )
    created_at = models.DateTimeField(_("added"), auto_now_add=True)
    # From then on nobody can reach it, while a job removes its rows and files.
    deleted_at = models.DateTimeField(null=True, blank=True)

    audited = ("name", "slug", "chain_turns", "admins_approve", "asks_before_deleting", "approval_hours")

    class Meta:
        verbose_name = _("project")

    def __str__(self) -> str:
        return self.name


Row = TypeVar("Row", bound=models.Model, covariant=True)
if TYPE_CHECKING:
    _Scoped = models.Manager
else:
    _Scoped = type(ScopedManager(project="project"))


class ProjectManager(_Scoped[Row]):
    """django-scopes' manager, under a name that type checking can follow."""


class ProjectRow(models.Model):
    """Belongs to one project. A query outside that project's scope raises."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")

    objects: ClassVar[ProjectManager[Self]] = ProjectManager()

    class Meta:
        abstract = True


class Membership(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    person = models.ForeignKey(Person, models.CASCADE, related_name="memberships", verbose_name=_("person"))
    role = models.CharField(
        _("role"),
        max_length=10,
        choices=Role.choices,
        default=Role.MEMBER,
        help_text=_("Admins configure the project. Members chat and approve. Guests see only what they are given."),
    )
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    audited = ("person", "role")

    class Meta:
        verbose_name = _("member")
        constraints = [models.UniqueConstraint(fields=["project", "person"], name="one_role_per_project")]

    def __str__(self) -> str:
        return str(self.person)
