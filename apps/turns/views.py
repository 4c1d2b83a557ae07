import django_tables2 as tables
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from apps.chat.access import get_channel, list_channels
from apps.core.buttons import button
from apps.core.console import Section
from apps.core.permissions import Permission, Request
from apps.core.tables import TimeColumn
from apps.turns import actions
from apps.turns.access import list_active_turns, list_turns
from apps.turns.models import Chain, Turn


class TurnTable(tables.Table):
    created_at = TimeColumn(order_by="id")
    worker = tables.Column(orderable=False)
    channel = tables.Column(orderable=False)
    starter = tables.Column(_("On behalf of"), accessor="chain__starter__display_name", orderable=False)
    state = tables.Column(orderable=False)
    ended_at = TimeColumn(orderable=False)


TURNS = Section(
    name="turns",
    prefix="p/<slug:project>/turns/",
    model=Turn,
    title=_("Turns"),
    icon="activity",
    about=_("Each time that a worker was woken, in the channels that you can read."),
    rows=lambda actor: list_turns(actor).select_related("chain__starter"),
    view=Permission.VIEW_TURNS,
    table=TurnTable,
    search=("worker__handle", "channel__name"),
    filters=("state",),
)


@button(Permission.CONTROL_TURNS)
def stop_turn(request: Request, project: str, pk: int) -> None:
    actions.stop_turns(request.actor, [get_object_or_404(list_turns(request.actor), pk=pk)])


@button(Permission.CONTROL_TURNS)
def stop_channel(request: Request, project: str, channel: str) -> None:
    actions.stop_turns(request.actor, list(list_active_turns(get_channel(request.actor, channel))))


@button(Permission.CONTROL_TURNS)
def retry_turn(request: Request, project: str, pk: int) -> None:
    actions.retry_turn(request.actor, get_object_or_404(list_turns(request.actor), pk=pk))


@button(Permission.CONTROL_TURNS)
def continue_chain(request: Request, project: str, pk: int) -> None:
    chains = Chain.objects.filter(limit_notice__channel__in=list_channels(request.actor))
    actions.continue_chain(request.actor, get_object_or_404(chains, pk=pk))
