"""What one browser sign-in may see of a project right now."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django_scopes import scope

from apps.chat.access import list_channels
from apps.core.permissions import Permission
from apps.projects.access import find_actor


@dataclass(frozen=True)
class Sight:
    person: int
    # None on a page outside any project, which hears only of the inbox.
    project: int | None
    is_guest: bool
    channels: frozenset[int]

    def sees(self, channel: int, members_only: bool) -> bool:
        return channel in self.channels and not (members_only and self.is_guest)


def find_sight(session_key: str | None, permission: Permission, **project: Any) -> Sight | None:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    person = get_user(request)
    if not person.is_authenticated:
        return None
    if not any(project.values()):
        return Sight(person.pk, None, False, frozenset())
    actor = find_actor(person, **project)
    if actor is None or not actor.can(permission):
        return None
    with scope(project=actor.project.pk):
        channels = frozenset(list_channels(actor).values_list("pk", flat=True))
    return Sight(actor.person.pk, actor.project.pk, actor.is_guest, channels)
