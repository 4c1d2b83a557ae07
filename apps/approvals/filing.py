"""Stores a tool call with the policy's verdict, and asks a person where that is the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from apps.approvals.access import list_approvers, may_decide
from apps.approvals.describing import digest_call, summarise_call
from apps.approvals.models import NETWORK, ToolCall
from apps.audit import actions as audit
from apps.chat.events import post_notice
from apps.chat.inbox import ping
from apps.chat.models import Ping
from apps.core.permissions import Actor
from apps.core.text import make_storable
from apps.policy import Judgement, Verdict
from apps.turns import queueing
from apps.turns.models import Delivery, Turn

State = ToolCall.State
STATES = {Verdict.ALLOW: State.ALLOWED, Verdict.ASK: State.PENDING, Verdict.DENY: State.DENIED}
MAX_PENDING = 10
ASKS = gettext_noop("%(worker)s asks to use %(tool)s, on behalf of %(person)s.")
ASKS_TO_CONNECT = gettext_noop("%(worker)s asks to connect to a host, on behalf of %(person)s.")
NO_APPROVER = gettext_noop(
    "It needs an approval, but only admins may approve in this project, and none is in this channel."
)
TOO_MANY = gettext_noop("Too many of this turn's requests are waiting for approval already.")
GRANTED = gettext_noop("A person allowed just this for the rest of the chain.")


def list_chain_grants(turn: Turn) -> QuerySet[ToolCall]:
    granted = {"state": State.ALLOWED, "scope": ToolCall.Scope.CHAIN}
    return ToolCall.objects.filter(turn__chain=turn.chain_id, turn__seat=turn.seat_id, **granted)


def file_call(
    actor: Actor,
    turn: Turn,
    tool: str,
    arguments: dict[str, Any],
    judgement: Judgement,
    widenings: Sequence[str],
    *,
    mask: Callable[[Any], Any],
) -> ToolCall:
    """The channel must be locked. What is stored, and so shown, has been through `mask`."""
    digest, arguments, judgement = (
        digest_call(tool, arguments),
        mask(arguments),
        replace(judgement, blanks=mask(judgement.blanks)),
    )
    widenings = widenings if mask(list(widenings)) == list(widenings) else []
    if judgement.verdict != Verdict.DENY and (granted := _use_grant(turn, digest)):
        return granted
    call = ToolCall(project_id=turn.project_id, turn=turn, digest=digest, state=STATES[judgement.verdict])
    call.tool, call.input, call.widenings = make_storable(tool)[:200], make_storable(arguments), list(widenings)
    call.summary, call.phrase, call.blanks = (
        summarise_call(call.input),
        judgement.phrase,
        make_storable(judgement.blanks),
    )
    if call.state == State.PENDING:
        _ask(actor, turn, call)
    call.delivered = call.state != State.PENDING
    call.save()
    audit.record(actor, "asked" if call.state == State.PENDING else call.state, call, {"digest": [None, digest]})
    return call


def _use_grant(turn: Turn, digest: str) -> ToolCall | None:
    """An approval that was given while no CLI was waiting for it."""
    grant = turn.tool_calls.filter(digest=digest, state=State.ALLOWED, delivered=False).order_by("id").first()
    if grant:
        grant.delivered = True
        grant.save(update_fields=["delivered"])
    return grant


def _ask(actor: Actor, turn: Turn, call: ToolCall) -> None:
    if list_chain_grants(turn).filter(digest=call.digest).exists():
        call.state, call.phrase = State.ALLOWED, GRANTED
        return
    if turn.tool_calls.filter(state=State.PENDING).count() >= MAX_PENDING:
        call.state, call.phrase = State.DENIED, TOO_MANY
        return
    phrase, person = ASKS_TO_CONNECT if call.tool == NETWORK else ASKS, actor.person.display_name
    call.card = post_notice(turn.channel, phrase, card="approval", tool=call.tool, worker=turn.worker, person=person)
    approvers = [actor.person] if may_decide(actor) else list(list_approvers(actor.project, turn.channel))
    if not approvers:
        call.state, call.phrase = State.DENIED, NO_APPROVER
        return
    call.expires_at = timezone.now() + timedelta(hours=actor.project.approval_hours)
    ping(approvers, call.card, Ping.Kind.APPROVAL)
    queueing.update_turn(turn, state=Turn.State.WAITING)
    queueing.update_deliveries(turn.deliveries.all(), reason=Delivery.Reason.APPROVAL)
