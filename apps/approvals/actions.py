from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.approvals.describing import digest_call, summarise_call
from apps.approvals.models import ToolCall
from apps.approvals.policy import Verdict
from apps.audit import actions as audit
from apps.chat.events import lock_channel, mark_changed, post_notice
from apps.chat.inbox import clear_pings, ping
from apps.chat.models import Ping
from apps.core.permissions import Actor
from apps.core.text import make_storable
from apps.runner.protocol import ToolRequested
from apps.turns import queueing
from apps.turns.capacity import find_wait
from apps.turns.models import Delivery, Turn

State = ToolCall.State
ASKS = gettext_noop("%(worker)s asks to use %(tool)s, on behalf of %(person)s.")


def file_call(actor: Actor, turn: Turn, request: ToolRequested, verdict: Verdict) -> ToolCall:
    """Stores the policy's verdict, or asks. The channel must be locked."""
    arguments, digest = make_storable(request.input), digest_call(request.tool, request.input)
    if verdict != Verdict.DENY and (granted := _use_grant(turn, digest)):
        return granted
    state = {Verdict.ALLOW: State.ALLOWED, Verdict.ASK: State.PENDING, Verdict.DENY: State.DENIED}[verdict]
    call = ToolCall(project_id=turn.project_id, turn=turn, input=arguments, digest=digest, state=state)
    call.tool, call.summary = make_storable(request.tool)[:200], summarise_call(arguments, request.workspace)
    call.delivered = state != State.PENDING
    if state == State.PENDING:
        person = actor.person.display_name
        call.card = post_notice(turn.channel, ASKS, card="approval", tool=call.tool, worker=turn.worker, person=person)
        ping([actor.person], call.card, Ping.Kind.APPROVAL)
        queueing.update_turn(turn, state=Turn.State.WAITING)
        queueing.update_deliveries(turn.deliveries.all(), reason=Delivery.Reason.APPROVAL)
    call.save()
    audit.record(actor, "asked" if state == State.PENDING else state, call, {"digest": [None, digest]})
    return call


def _use_grant(turn: Turn, digest: str) -> ToolCall | None:
    """An approval that was given while no CLI was waiting for it."""
    grant = turn.tool_calls.filter(digest=digest, state=State.ALLOWED, delivered=False).order_by("id").first()
    if grant:
        grant.delivered = True
        grant.save(update_fields=["delivered"])
    return grant


@transaction.atomic
def decide_call(actor: Actor, call: ToolCall, *, allow: bool, note: str = "") -> None:
    lock_channel(call.turn.channel)
    call.refresh_from_db()
    if call.state != State.PENDING:
        raise ValidationError(_("This is settled already: %s.") % call.get_state_display().lower(), code="conflict")
    call.state, call.decided_by = State.ALLOWED if allow else State.DENIED, actor.person
    call.note = "" if allow else note
    call.save(update_fields=["state", "decided_by", "note"])
    _settle_cards([call.card_id])
    _carry_on(Turn.objects.get(pk=call.turn_id))
    audit.record(actor, call.state, call, {"digest": [None, call.digest]})


def _carry_on(turn: Turn) -> None:
    if turn.lease_until:
        queueing.wake_driver(turn)
    if turn.tool_calls.filter(state=State.PENDING).exists():
        return
    if turn.lease_until and not find_wait(turn):  # Others may have taken its place while it waited.
        queueing.update_turn(turn, state=Turn.State.RUNNING)
        queueing.update_deliveries(turn.deliveries.all(), reason="")
    else:
        queueing.requeue_turn(turn, reason="")


def withdraw_calls(event: queueing.TurnEnded) -> None:
    pending = event.turn.tool_calls.filter(state=State.PENDING)
    if cards := list(pending.values_list("card", flat=True)):
        _settle_cards(cards)
        pending.update(state=State.WITHDRAWN)


def _settle_cards(cards: Sequence[int | None]) -> None:
    mark_changed(cards)
    clear_pings(Ping.objects.filter(message__in=cards))
