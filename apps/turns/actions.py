"""What people do to turns: stop, retry and continue."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.audit import actions as audit
from apps.chat.access import list_channels
from apps.chat.events import lock_channel, mark_changed, post_notice
from apps.core import registries
from apps.core.locks import lock_project
from apps.core.permissions import Actor
from apps.turns.models import Chain, Delivery, Seat, Turn
from apps.turns.queueing import advance_seat, end_turn, offer_to_continue, update_deliveries, update_turn
from apps.turns.sending import start_chain

STOPPED = gettext_noop("%(person)s stopped %(worker)s.")


@dataclass(frozen=True)
class ChainContinued:
    actor: Actor
    old: Chain
    new: Chain


@transaction.atomic
def stop_turns(actor: Actor, turns: list[Turn]) -> None:
    """Turns of one channel. They end here and now; their CLIs hear of it a moment later.

    What workers had lined up for those seats stops too. What people wrote meanwhile still gets its answer.
    """
    if not turns:
        return
    lock_channel(turns[0].channel)
    stopped = list(Turn.objects.filter(pk__in=[turn.pk for turn in turns], ended_at=None).order_by("id"))
    for turn in stopped:
        lined_up = turn.seat.deliveries.filter(state=Delivery.State.QUEUED, direct=False)
        lined_up.update(turn=turn)
        person = actor.person.display_name
        notice = post_notice(turn.channel, STOPPED, card="retry", person=person, worker=turn.worker)
        end_turn(turn, Turn.State.STOPPED, Delivery.State.STOPPED, outcome=notice)
    for turn in stopped:
        audit.record(actor, "stopped", turn)


@transaction.atomic
def retry_turn(actor: Actor, turn: Turn) -> None:
    lock_channel(turn.channel)
    turn.refresh_from_db()
    if turn.retried or turn.state not in (Turn.State.FAILED, Turn.State.STOPPED):
        raise ValidationError(_("This turn has been retried already, or did not fail."), code="conflict")
    owed = turn.deliveries.filter(message__deleted_at=None)
    if not owed.exists():
        raise ValidationError(
            _("Nothing is left to retry: its message was deleted, or its task has moved on."), code="conflict"
        )
    update_turn(turn, retried=True)
    mark_changed([turn.outcome_id])
    _deliver_again(owed, start_chain(actor, turn, trust=turn.chain.trust), direct=True)


@transaction.atomic
def continue_chain(actor: Actor, chain: Chain) -> None:
    """Gives the paused deliveries a new allowance, in the channels that the actor can read."""
    assert chain.limit_notice
    lock_project(chain.project_id)
    paused = chain.deliveries.filter(state=Delivery.State.PAUSED, seat__channel__in=list_channels(actor))
    channels = {chain.limit_notice.channel, *(each.seat.channel for each in paused if each.seat)}
    unseen = chain.deliveries.filter(state=Delivery.State.PAUSED).exclude(seat__channel__in=channels).first()
    for channel in channels | ({unseen.message.channel} if unseen else set()):
        lock_channel(channel)
    if not Chain.objects.filter(pk=chain.pk, continued=False).update(continued=True):
        raise ValidationError(_("Someone has continued this already."), code="conflict")
    mark_changed([chain.limit_notice_id])
    successor = start_chain(actor, chain, trust=chain.trust)
    registries.emit(ChainContinued(actor, chain, successor))
    _deliver_again(paused.filter(seat__channel__in=channels), successor)
    if unseen:  # Its readers need a button of their own.
        offer_to_continue(unseen.message.channel, chain)


def _deliver_again(deliveries: QuerySet[Delivery], chain: Chain, **fields: bool) -> None:
    seats = list(Seat.objects.filter(pk__in=deliveries.values("seat")))
    update_deliveries(
        deliveries, state=Delivery.State.QUEUED, reason=Delivery.Reason.BUSY, chain=chain, turn=None, **fields
    )
    for seat in seats:
        advance_seat(seat)
