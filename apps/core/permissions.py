"""Who may do what: the one table behind pages, the API, sockets and tools."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import TextChoices
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from contextlib import ExitStack

    from django_htmx.middleware import HtmxDetails

    from apps.people.models import Person
    from apps.projects.models import Project
    from apps.workers.models import Worker

EntryPoint = TypeVar("EntryPoint", bound=Callable)


class Role(TextChoices):
    ADMIN = "admin", _("Admin")
    MEMBER = "member", _("Member")
    GUEST = "guest", _("Guest")


class Permission(Enum):
    PUBLIC = auto()
    SIGNED_IN = auto()
    MANAGE_SITE = auto()
    ENTER_PROJECT = auto()
    # A channel's audience and a guest's grants narrow these two further.
    READ_CHANNEL = auto()
    POST = auto()
    VIEW_TEAM = auto()
    VIEW_TURNS = auto()
    VIEW_COSTS = auto()
    CONTROL_TURNS = auto()
    DECIDE_APPROVALS = auto()
    USE_BOARD = auto()
    VIEW_CHANGES = auto()
    DELIVER_CHANGES = auto()
    # To open channels, and to manage those that one opened.
    MANAGE_CHANNELS = auto()
    MANAGE_PROJECT = auto()
    MANAGE_MEMBERS = auto()
    MANAGE_WORKERS = auto()
    VIEW_AUDIT = auto()


_GUEST = {Permission.ENTER_PROJECT, Permission.READ_CHANNEL, Permission.POST}
_MEMBER = _GUEST | {
    Permission.VIEW_TEAM,
    Permission.VIEW_TURNS,
    Permission.VIEW_COSTS,
    Permission.CONTROL_TURNS,
    Permission.DECIDE_APPROVALS,
    Permission.USE_BOARD,
    Permission.VIEW_CHANGES,
    Permission.DELIVER_CHANGES,
    Permission.MANAGE_CHANNELS,
}
_ADMIN = _MEMBER | {
    Permission.MANAGE_PROJECT,
    Permission.MANAGE_MEMBERS,
    Permission.MANAGE_WORKERS,
    Permission.VIEW_AUDIT,
}
GRANTS: dict[str | None, set[Permission]] = {None: set(), Role.GUEST: _GUEST, Role.MEMBER: _MEMBER, Role.ADMIN: _ADMIN}


@dataclass(frozen=True)
class Actor:
    """Whoever acts. A worker acts with the rights of `person`, who started its chain. With no person, it is us."""

    person: "Person"
    project: "Project" = None  # type: ignore[assignment]  # Present wherever a project's permission is granted.
    role: str | None = None
    worker: "Worker | None" = None

    def can(self, permission: Permission) -> bool:
        if permission is Permission.PUBLIC:
            return True
        if self.person is None or not self.person.is_active:
            return False
        if permission is Permission.MANAGE_SITE:
            return self.person.is_site_admin and self.worker is None
        return permission is Permission.SIGNED_IN or permission in GRANTS[self.role]

    def require(self, permission: Permission) -> None:
        if not self.can(permission):
            raise PermissionDenied

    @property
    def is_guest(self) -> bool:
        return self.role == Role.GUEST


# The command line and the product's own duties. It passes no permission check, so it is never given to an entry point.
OPERATOR = Actor(person=None)  # type: ignore[arg-type]


class Request(HttpRequest):
    """A request that has passed the gate."""

    actor: Actor
    htmx: "HtmxDetails"
    scopes: "ExitStack"


def requires(permission: Permission) -> Callable[[EntryPoint], EntryPoint]:
    """Declares a view's permission. The gate refuses a view that has none."""

    def declare(view: EntryPoint) -> EntryPoint:
        view.permission = permission  # type: ignore[attr-defined]
        return view

    return declare
