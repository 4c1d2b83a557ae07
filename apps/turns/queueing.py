"""Moves deliveries and turns between states. Every function here needs the channel locked."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from apps.chat.events import announce_on_commit, mark_changed, post_notice
from apps.chat.models import Channel, Message
from apps.core import live, registries
from apps.core.queues import send_task_on_commit
from apps.turns.models import Chain, Delivery, Seat, Turn
from apps.workers.models import Worker

RUN_TURN = "engine.run_turn"
QUEUE = "host.local"
RESEND_SECONDS = 3
# Workers who answer at about the same time should cost their reader one turn, not one each.
GATHER_SECONDS = 1
MAX_CRASHES = 3
CHAIN_LIMIT = gettext_noop("The workers have taken %(turns)d turns since a person last asked, so they have paused.")
KEPT_CRASHING = gettext_noop("%(worker)s was cut off %(count)d times and gave up. Run `agentroom doctor`, then retry.")


@dataclass(frozen=True)
class TurnEnded:
    turn: Turn


@dataclass(frozen=True)
class TurnClaimed:
    turn: Turn
    # The ids of those that it answers.
    messages: set[int]


def deliver(message: Message, chain: Chain, workers: Iterable[Worker], *, direct: bool) -> None:
    channel = message.channel
    for worker in workers:
        place: dict[str, Any] = {"project_id": channel.project_id, "worker": worker}
        seat = Seat.objects.get_or_create(channel=channel, trust=chain.trust, **place)[0]
        seat.channel = channel
        delivery = Delivery.objects.create(message=message, seat=seat, chain=chain, direct=direct, **place)
        if busy := advance_seat(seat):
            if busy.state != Turn.State.QUEUED or busy.chain.starter_id != chain.starter_id:
                Delivery.objects.filter(pk=delivery.pk).update(reason=Delivery.Reason.BUSY)
            elif direct:
                send_turn(busy)  # It may be gathering, and a person does not wait for that.


def advance_seat(seat: Seat) -> Turn | None:
    """Queues the seat's next turn, if one is owed. If the seat is busy, gives the turn that it is busy with."""
    if busy := next(iter(seat.turns.filter(ended_at=None)), None):
        return busy
    pending = list(seat.deliveries.filter(state=Delivery.State.QUEUED).select_related("chain").order_by("id"))
    while pending:
        batch = [each for each in pending if each.chain.starter_id == pending[0].chain.starter_id]
        chain = max((each.chain for each in batch), key=lambda chain: chain.pk)
        own = [each for each in batch if each.chain_id == chain.pk]
        if _charge(chain, seat.channel, regardless=any(each.direct for each in own)):
            _queue_turn(seat, chain, batch)
            break
        _pause(seat.channel, chain, own)
        pending = [each for each in pending if each not in own]
    return None


def _charge(chain: Chain, channel: Channel, *, regardless: bool) -> bool:
    rows = Chain.objects.filter(pk=chain.pk)
    allowed = rows if regardless else rows.filter(turns_used__lt=channel.project.chain_turns)
    return bool(allowed.update(turns_used=F("turns_used") + 1))


def _queue_turn(seat: Seat, chain: Chain, batch: list[Delivery]) -> None:
    delay = 0 if any(each.direct for each in batch) else GATHER_SECONDS
    place = {"project_id": seat.project_id, "channel": seat.channel, "worker_id": seat.worker_id}
    turn = Turn.objects.create(seat=seat, chain=chain, resend_at=_next_resend(delay), **place)
    Delivery.objects.filter(pk__in=[each.pk for each in batch]).update(turn=turn, reason="")
    mark_changed(each.message_id for each in batch if each.reason)
    send_turn(turn, delay=delay)
    announce_state(turn)


def _pause(channel: Channel, chain: Chain, deliveries: list[Delivery]) -> None:
    rows = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
    update_deliveries(rows, state=Delivery.State.PAUSED, reason=Delivery.Reason.CHAIN_LIMIT)
    offer_to_continue(channel, chain)


def offer_to_continue(channel: Channel, chain: Chain) -> None:
    """A chain has one button at a time."""
    chain = Chain.objects.select_for_update(no_key=True).get(pk=chain.pk)
    if chain.limit_notice_id is None or chain.continued:
        notice = post_notice(channel, CHAIN_LIMIT, card="continue", turns=chain.turns_used)
        Chain.objects.filter(pk=chain.pk).update(limit_notice=notice, continued=False)


def withdraw_deliveries(message: Message, reason: str) -> None:
    """Those that wait for a turn, a Continue or a Retry. A queued turn that is left with nothing to answer ends."""
    states = [Delivery.State.QUEUED, Delivery.State.PAUSED, Delivery.State.FAILED, Delivery.State.STOPPED]
    owed = message.deliveries.filter(state__in=states)
    turns = list(Turn.objects.filter(pk__in=owed.values("turn"), ended_at=None))
    update_deliveries(owed, state=Delivery.State.REFUSED, reason=reason, turn=None)
    for turn in turns:
        if not turn.deliveries.exists():
            end_turn(turn, Turn.State.STOPPED, Delivery.State.REFUSED)


def send_turn(turn: Turn, *, delay: float = 0) -> None:
    send_task_on_commit(RUN_TURN, turn.project_id, turn.pk, queue=QUEUE, delay=delay)


def _next_resend(delay: float = 0) -> datetime:
    return timezone.now() + timedelta(seconds=RESEND_SECONDS + delay)


def update_deliveries(deliveries: QuerySet[Delivery], **fields: Any) -> None:
    mark_changed(deliveries.values_list("message_id", flat=True))
    deliveries.update(**fields)


def update_turn(turn: Turn, **fields: Any) -> None:
    Turn.objects.filter(pk=turn.pk).update(**fields)
    for name, value in fields.items():
        setattr(turn, name, value)
    if "state" in fields:
        announce_state(turn)


def announce_state(turn: Turn) -> None:
    announce_on_commit(turn.channel, "status", worker=turn.worker_id, turn=turn.pk, state=turn.state)


def wake_driver(turn: Turn) -> None:
    """Has the thread that runs the turn, if any, read it again."""
    live.publish_on_commit(str(turn.pk), to=live.TO_TURNS)


def requeue_turn(turn: Turn, *, crashed: bool = False, reason: str = Delivery.Reason.INTERRUPTED) -> None:
    crashes = turn.crashes + crashed
    if crashes >= MAX_CRASHES:
        fail_turn(turn, KEPT_CRASHING, count=crashes)
        return
    update_turn(turn, state=Turn.State.QUEUED, lease_until=None, crashes=crashes, resend_at=_next_resend())
    update_deliveries(turn.deliveries.all(), state=Delivery.State.QUEUED, reason=reason)
    send_turn(turn)


def release_turn(turn: Turn, *, crashed: bool) -> None:
    """Its thread is gone. One that waits for a person parks, and any other runs again."""
    if turn.state == Turn.State.WAITING:
        update_turn(turn, lease_until=None)
    else:
        requeue_turn(turn, crashed=crashed)


def fail_turn(turn: Turn, phrase: str, **blanks: Any) -> None:
    notice = post_notice(turn.channel, phrase, card="retry", worker=turn.worker, **blanks)
    end_turn(turn, Turn.State.FAILED, Delivery.State.FAILED, outcome=notice)


def end_turn(turn: Turn, state: str, delivered: str, *, reason: str = "", outcome: Message | None = None) -> None:
    if turn.lease_until and state != Turn.State.DONE:
        wake_driver(turn)
    update_turn(turn, state=state, outcome=outcome, lease_until=None, ended_at=timezone.now())
    update_deliveries(turn.deliveries.all(), state=delivered, reason=reason)
    registries.emit(TurnEnded(turn))
    turn.seat.channel = turn.channel
    advance_seat(turn.seat)
