"""Whether a turn could run now."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from apps.core import live
from apps.hosts.link import describe_isolation, fetch_status
from apps.hosts.models import get_local_host


@dataclass(frozen=True)
class Part:
    key: str
    name: str
    works: bool
    note: str


def examine_turns() -> list[Part]:
    """A process that reports itself alive has also shown that Redis answers."""
    host = get_local_host()
    status = fetch_status(host)
    alive = [
        ("turns", _("Turn worker"), live.is_alive("turns")),
        ("clock", _("Clock"), live.is_alive("clock")),
        ("runner", _("Runner"), status is not None),
    ]
    down = _("It does not answer. See what `agentroom up` has printed, or restart it.")
    parts = [Part(key, name, works, _("Running.") if works else down) for key, name, works in alive]
    if status and status.disk_is_low:
        parts.append(Part("disk", _("Disk"), False, _("It is nearly full, so turns wait. Free some space.")))
    return [*parts, Part("isolation", _("Isolation"), *describe_isolation(host, status))]
