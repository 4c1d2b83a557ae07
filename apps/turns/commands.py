"""The `/` commands of the chat. Higher apps add theirs with `@command`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from apps.chat.models import Channel
from apps.core.permissions import Actor, Permission

# It gets what follows the name, inside the transaction that stores the message, with the project and channel locked.
Handler = Callable[[Actor, Channel, str], None]
COMMAND = re.compile(r"/([A-Za-z]+)(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Command:
    name: str
    permission: Permission
    help: StrOrPromise
    run: Handler


commands: dict[str, Command] = {}


def command(name: str, permission: Permission, help: StrOrPromise) -> Callable[[Handler], Handler]:
    def register(run: Handler) -> Handler:
        commands[name] = Command(name, permission, help, run)
        return run

    return register


def list_commands(actor: Actor) -> list[Command]:
    return [commands[name] for name in sorted(commands) if actor.can(commands[name].permission)]


def find_command(actor: Actor, text: str) -> tuple[Command, str] | None:
    """With what follows its name. Text such as "/tmp is full" is an ordinary message."""
    if not (match := COMMAND.fullmatch(text.strip())):
        return None
    if found := commands.get(match[1].lower()):
        actor.require(found.permission)
        return found, match[2] or ""
    if match[2] or not (known := list_commands(actor)):
        return None
    facts = {"name": match[1][:40], "known": ", ".join(f"/{each.name}" for each in known)}
    raise ValidationError({"text": _("There is no command /%(name)s. The commands are: %(known)s.") % facts})
