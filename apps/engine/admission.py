"""Decides whether a queued turn may start now, and claims it."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import F

from apps.chat.access import list_team
from apps.chat.events import lock_channel, mark_changed
from apps.core import registries
from apps.core.permissions import Actor
from apps.engine.leases import next_expiry
from apps.turns import queueing
from apps.turns.access import find_turn_actor
from apps.turns.capacity import find_wait
from apps.turns.models import Chain, Delivery, Turn
from apps.workers.models import Worker

Reason = Delivery.Reason


@dataclass(frozen=True)
class Claim:
    turn: Turn
    actor: Actor
    team: list[Worker]
    deliveries: list[Delivery]


def find_queued_turn(pk: int) -> Turn | None:
    related = ("seat", "channel", "worker__account__host", "chain__starter")
    return next(iter(Turn.objects.filter(pk=pk, state=Turn.State.QUEUED).select_related(*related)), None)


def claim_turn(turn: Turn, *, obstacle: str = "") -> Claim | None:
    """None if the turn must wait, may not run at all, or was claimed first. `obstacle` is why its host is not ready."""
    account, actor, team = turn.worker.account, find_turn_actor(turn), list(list_team(turn.channel))
    refusal = _find_refusal(turn, actor, team)
    with transaction.atomic():
        lock_channel(turn.channel)
        if not Turn.objects.filter(pk=turn.pk, state=Turn.State.QUEUED, attempt=turn.attempt).exists():
            return None
        if refusal or actor is None:
            queueing.end_turn(turn, Turn.State.FAILED, Delivery.State.REFUSED, reason=refusal)
            return None
        if wait := obstacle or find_wait(turn):
            queueing.update_deliveries(turn.deliveries.exclude(reason=wait), reason=wait)
            return None
        turn.channel.project = actor.project
        deliveries = _gather_deliveries(turn)
        claimed = {"attempt": turn.attempt + 1, "lease_until": next_expiry(), "account": account, "chain": turn.chain}
        queueing.update_turn(turn, state=Turn.State.RUNNING, **claimed)
        registries.emit(queueing.TurnClaimed(turn, {each.message_id for each in deliveries}))
    return Claim(turn, actor, team, deliveries)


def _find_refusal(turn: Turn, actor: Actor | None, team: list[Worker]) -> str:
    account = turn.worker.account
    if account is None:
        return Reason.RETIRED
    if actor is None:
        return Reason.STARTER_GONE
    if turn.worker not in team:
        return Reason.NOT_HERE
    return "" if account.projects.filter(pk=turn.project_id).exists() else Reason.NO_ACCOUNT


def _gather_deliveries(turn: Turn) -> list[Delivery]:
    """Those that it was queued for, and any that the same person caused since."""
    owed = turn.seat.deliveries.filter(state=Delivery.State.QUEUED, chain__starter=turn.chain.starter_id)
    deliveries = list(owed.order_by("id"))
    Delivery.objects.filter(pk__in=[each.pk for each in deliveries]).update(
        turn=turn, state=Delivery.State.RUNNING, reason=""
    )
    mark_changed(each.message_id for each in deliveries)
    newest = max((each.chain_id for each in deliveries if each.direct), default=0)
    if newest > turn.chain_id:  # A person has spoken again, which starts a new allowance.
        Chain.objects.filter(pk=newest).update(turns_used=F("turns_used") + 1)
        turn.chain = Chain.objects.get(pk=newest)
    return deliveries
