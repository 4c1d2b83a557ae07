from django.db.models import QuerySet

from apps.chat.access import can_address, can_read, list_channels
from apps.chat.models import Channel, Trust
from apps.core.permissions import Actor
from apps.projects.access import find_actor
from apps.turns.models import Turn


def list_turns(actor: Actor) -> QuerySet[Turn]:
    return Turn.objects.filter(channel__in=list_channels(actor)).select_related("worker", "channel").order_by("-id")


def list_active_turns(channel: Channel) -> QuerySet[Turn]:
    return channel.turns.filter(ended_at=None).select_related("worker").defer("worker__soul").order_by("id")


def find_turn_actor(turn: Turn) -> Actor | None:
    """The worker on behalf of the chain's starter, if they could still start that chain now."""
    starter = turn.chain.starter
    starter.refresh_from_db(fields=["is_active", "is_site_admin"])
    actor = find_actor(starter, pk=turn.project_id)
    if actor is None or (actor.is_guest and turn.chain.trust != Trust.GUEST):
        return None
    if not (can_read(actor, turn.channel) and can_address(actor, turn.channel)):
        return None
    return Actor(starter, actor.project, actor.role, worker=turn.worker)
