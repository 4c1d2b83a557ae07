"""What a project puts in its sandboxes: variables, files and services."""

import re
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import psutil
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from apps.audit import actions as audit
from apps.changes.models import Service, Setting
from apps.core.permissions import Actor
from apps.core.secrets import seal, unseal
from apps.core.text import validate_inner_path
from apps.runner.protocol import Forward

RESERVED = re.compile(r"(ANTHROPIC|CLAUDE|GIT_CONFIG|ROOM)_?.*|.*_PROXY|HOME|PATH|SHELL", re.IGNORECASE)
MAX_VALUE = 100_000
MIN_MASKED = 8
MASK = "••••••"


@dataclass(frozen=True)
class Environment:
    variables: dict[str, str]
    files: dict[str, str]
    # Longest first.
    secrets: list[str]

    def mask(self, value: Any) -> Any:
        """Text, or JSON that holds some."""
        match value:
            case str():
                for secret in self.secrets:
                    value = value.replace(secret, MASK)
            case list():
                return [self.mask(item) for item in value]
            case dict():
                return {key: self.mask(item) for key, item in value.items()}
        return value

    def mask_unfinished(self, text: str) -> str:
        """For text that is still being written, whose end may be the start of a secret."""
        text = self.mask(text)
        starts = (
            n for secret in self.secrets for n in range(1, min(len(secret), len(text) + 1)) if text.endswith(secret[:n])
        )
        return text[: len(text) - max(starts, default=0)]


def load_environment() -> Environment:
    """Of the project in scope."""
    values: dict[str, dict[str, str]] = {kind: {} for kind in Setting.Kind.values}
    secrets: set[str] = set()
    for setting in Setting.objects.order_by("name"):
        value = values[setting.kind][setting.name] = unseal(setting.value)
        if setting.masked:
            lines = [line.strip() for line in value.splitlines() if not line.lstrip().startswith("#")]
            for line in lines:
                secrets.update(_find_values(line) if setting.kind == Setting.Kind.FILE else [line])
                secrets.update(re.findall(r"://[^\s:/@]*:([^\s/@]+)@", line))  # A password in a URL.
    long_enough = sorted((each for each in secrets if len(each) >= MIN_MASKED), key=len, reverse=True)
    return Environment(values["variable"], values["file"], long_enough)


def _find_values(line: str) -> list[str]:
    """What may be the secret in a line of a file such as `.env`, or one in JSON or YAML."""
    value = line.partition("=")[2].strip("= \"'") or line
    quoted = [found[2] for found in re.finditer(r"""[=:]\s*(["'])(.*?)\1""", line)]
    plain = re.findall(r"^[\w -]+:\s+([^\s\"']+)", line)
    return [value, value.partition(" #")[0].strip(" \"'"), *quoted, *plain]


def save_setting(actor: Actor, setting: Setting, *, value: str) -> Setting:
    """An empty value keeps the stored one."""
    checks: dict[str, Callable[[str], None]] = {"file": validate_inner_path, "variable": _check_variable}
    try:
        checks[setting.kind](setting.name)
    except ValidationError as error:
        raise ValidationError({"name": error}) from None
    value = value.replace("\r\n", "\n").removeprefix("\ufeff")
    if len(value.encode()) > MAX_VALUE or not (value or setting.value):
        raise ValidationError({"value": _("Enter a value of at most 100 KB.")})
    if value:
        setting.value = seal(value.strip("\n") + ("\n" if setting.kind == Setting.Kind.FILE else ""))
    return audit.save(actor, setting)


def _check_variable(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValidationError(_("A variable's name has letters, digits and underscores."))
    if RESERVED.fullmatch(name):
        raise ValidationError(_("AgentRoom sets this variable itself."))


def save_service(actor: Actor, service: Service) -> Service:
    service.clean_fields()
    if not find_safe_addresses(service):
        raise ValidationError({"host": _("This cannot be found, or it is one of AgentRoom's own servers.")})
    return audit.save(actor, service)


def list_forwards() -> tuple[Forward, ...]:
    """Checked at each turn, since names and our own ports can change."""
    found = [(service, find_safe_addresses(service)) for service in Service.objects.order_by("inner_port")]
    return tuple(
        Forward(name=service.slug, inner_port=service.inner_port, addresses=tuple(sorted(addresses)), port=service.port)
        for service, addresses in found
        if addresses
    )


def find_safe_addresses(service: Service) -> set[str]:
    database, redis, public = settings.DATABASES["default"], urlsplit(settings.REDIS_URL), urlsplit(settings.PUBLIC_URL)
    ours = [
        ("localhost", settings.LISTENING_PORT),
        (public.hostname, public.port or (443 if public.scheme == "https" else 80)),
        (redis.hostname, redis.port or 6379),
        *((host, int(str(database["PORT"] or 5432).split(",")[0])) for host in str(database["HOST"]).split(",")),
    ]
    addresses = _look_up(service.host)
    for host, port in ours:
        # Our own embedded servers have only sockets, which no port reaches.
        theirs = _look_up(host) if host and not host.startswith("/") and port == service.port else set()
        if addresses & theirs or (_is_here(addresses) and _is_here(theirs)):
            return set()
    return addresses


def _look_up(host: str) -> set[str]:
    with suppress(OSError, UnicodeError):
        return {
            str(each[4][0]).removeprefix("::ffff:") for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        }
    return set()


def _is_here(addresses: set[str]) -> bool:
    own = {each.address for interface in psutil.net_if_addrs().values() for each in interface}
    return any(each in own or ip_address(each).is_loopback or ip_address(each).is_unspecified for each in addresses)
