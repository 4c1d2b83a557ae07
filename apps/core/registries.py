"""How a lower app hears of a higher one. Apps fill these in their `hooks` module."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django_stubs_ext import StrOrPromise

from apps.core.permissions import Permission

Event = TypeVar("Event")


@dataclass(frozen=True)
class Link:
    """An entry in the sidebar. `group` is "work" or "settings" within a project, or "site"."""

    group: str
    order: int
    title: StrOrPromise
    icon: str
    route: str
    permission: Permission


navigation: list[Link] = []
clock_duties: list[Callable[[], None]] = []
_handlers: dict[type, list[Callable[[Any], None]]] = defaultdict(list)


def on(kind: type[Event]) -> Callable[[Callable[[Event], None]], Callable[[Event], None]]:
    def register(handler: Callable[[Event], None]) -> Callable[[Event], None]:
        _handlers[kind].append(handler)
        return handler

    return register


def emit(event: object) -> None:
    """Calls the event's handlers now, inside the caller's transaction."""
    for handler in _handlers[type(event)]:
        handler(event)
