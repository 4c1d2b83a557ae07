"""The registry of team tools. Each is declared once, with its arguments and the right that it needs.

What the model reads about a tool is in templates/prompts/tools/NAME.md.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, get_type_hints

from django.core.files import File
from pydantic import ConfigDict

from apps.chat.models import Channel
from apps.core.api import Body
from apps.core.permissions import Actor, Permission
from apps.turns.models import Turn


class Arguments(Body):
    model_config = ConfigDict(extra="forbid")


@dataclass(frozen=True)
class Caller:
    actor: Actor
    turn: Turn
    # A transaction with the project and the channel locked. It is refused once the turn has been stopped.
    writing: Callable[[], AbstractContextManager[None]]
    fetch_file: Callable[[str], File]


@dataclass(frozen=True)
class Tool:
    name: str
    permission: Permission
    arguments: type[Arguments]
    # It returns what the worker is told, or raises a `ValidationError` that names what would be valid.
    run: Callable[[Caller, Any], str]
    # How often one turn may call it.
    limit: int
    # Whether it puts the worker's words before people, so that the turn may end without more.
    speaks: bool
    offered: Callable[[Channel], bool]


tools: dict[str, Tool] = {}


def team_tool(
    permission: Permission,
    *,
    limit: int = 50,
    speaks: bool = False,
    offered: Callable[[Channel], bool] = lambda _: True,
) -> Callable[[Callable[[Caller, Any], str]], Callable[[Caller, Any], str]]:
    def register(run: Callable[[Caller, Any], str]) -> Callable[[Caller, Any], str]:
        arguments = get_type_hints(run)["given"]
        tools[run.__name__] = Tool(run.__name__, permission, arguments, run, limit, speaks, offered)
        return run

    return register
