"""Decides whether a queued turn may start now, and claims it."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import F

from apps.chat.access import list_team
from apps.chat.events import lock_channel, mark_changed
from apps.core.locks import lock
from apps.core.permissions import Actor
from apps.engine.leases import next_expiry
from apps.turns import queueing
from apps.turns.access import find_turn_actor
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


def claim_turn(turn: Turn, *, host_online: bool) -> Claim | None:
    """None if the turn must wait, may not run at all, or was claimed by another task first."""
    account, actor, team = turn.worker.account, find_turn_actor(turn), list(list_team(turn.channel))
    refusal = _find_refusal(turn, actor, team)
    with transaction.atomic():
        lock_channel(turn.channel)
        if not Turn.objects.filter(pk=turn.pk, state=Turn.State.QUEUED, attempt=turn.attempt).exists():
            return None
        if refusal or actor is None:
            queueing.end_turn(turn, Turn.State.FAILED, Delivery.State.REFUSED, reason=refusal)
            return None
        if wait := _find_wait(turn) if host_online else Reason.HOST_OFFLINE:
            queueing.update_deliveries(turn.deliveries.exclude(reason=wait), reason=wait)
            return None
        turn.channel.project = actor.project
        deliveries = _gather_deliveries(turn)
        claimed = {"attempt": turn.attempt + 1, "lease_until": next_expiry(), "account": account, "chain": turn.chain}
        queueing.update_turn(turn, state=Turn.State.RUNNING, **claimed)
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


def _find_wait(turn: Turn) -> str:
    """A turn that waits for a person holds no place."""
    account = turn.worker.account
    assert account
    if account.max_concurrent:
        lock(f"account.{account.pk}")
        running = Turn._base_manager.filter(ended_at=None, state=Turn.State.RUNNING)
        if running.filter(account=account).count() >= account.max_concurrent:
            return Reason.ACCOUNT_BUSY
    return ""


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


def wake_waiting_turns(finished: Turn) -> None:
    """Offers the place that a turn has left to the oldest ones that wait for it."""
    if finished.account and finished.account.max_concurrent:
        waiting = Turn._base_manager.filter(ended_at=None, state=Turn.State.QUEUED, worker__account=finished.account)
        for turn in waiting.order_by("id")[:2]:
            queueing.send_turn(turn)
