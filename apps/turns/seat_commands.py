"""`/new` and `/stop`."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from apps.chat.access import find_teammate, list_team
from apps.chat.events import post_notice
from apps.chat.models import Channel
from apps.core.permissions import Actor, Permission
from apps.turns.access import list_active_turns
from apps.turns.actions import stop_turns
from apps.turns.commands import command
from apps.workers.models import Worker

FRESH = gettext_noop(
    "The next turn of %(workers)s starts a fresh session, from the latest messages and the same files."
)
IDLE = gettext_noop("There was nothing to stop.")


def _choose_workers(channel: Channel, handles: str) -> list[Worker]:
    named = handles.replace(",", " ").split()
    if not named or "@all" in named:
        return list(list_team(channel))
    return [find_teammate(channel, handle, field="text") for handle in named]


@command("new", Permission.CONTROL_TURNS, _("Start a fresh session for a @worker, or for all"))
def start_afresh(actor: Actor, channel: Channel, handles: str) -> None:
    workers = _choose_workers(channel, handles)
    channel.seats.filter(worker__in=workers).update(fresh_after_seq=channel.last_seq)
    post_notice(channel, FRESH, workers=", ".join(map(str, workers)) or "—")


@command("stop", Permission.CONTROL_TURNS, _("Stop a @worker, or all"))
def stop(actor: Actor, channel: Channel, handles: str) -> None:
    turns = list_active_turns(channel)
    if chosen := list(turns.filter(worker__in=_choose_workers(channel, handles)) if handles else turns):
        stop_turns(actor, chosen)
    else:
        post_notice(channel, IDLE)
