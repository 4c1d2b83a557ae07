"""Settles approvals: by a person's decision, by expiry, or because the turn has ended."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.approvals.access import may_decide
from apps.approvals.models import NETWORK, ToolCall
from apps.audit import actions as audit
from apps.chat.events import lock_channel, mark_changed
from apps.chat.inbox import clear_pings
from apps.chat.models import Ping
from apps.core.locks import lock_project
from apps.core.permissions import OPERATOR, Actor, Permission
from apps.turns import queueing
from apps.turns.capacity import find_wait
from apps.turns.models import Turn
from apps.workers.actions import add_allow_rules, allow_host
from apps.workers.models import AllowedHost

State, Scope = ToolCall.State, ToolCall.Scope
EXPIRED = gettext_noop("Nobody answered %(worker)s's request in time, so it was denied and the turn has ended.")


def decide_call(actor: Actor, call: ToolCall, *, allow: bool, scope: str = Scope.ONCE, note: str = "") -> None:
    scope = scope if allow else Scope.ONCE
    if not may_decide(actor):
        raise PermissionDenied(_("In this project only admins decide approvals."))
    if scope == Scope.ALWAYS and not actor.can(Permission.MANAGE_WORKERS):
        raise PermissionDenied(_("Only an admin can allow something always."))
    if scope == Scope.ALWAYS and not call.widenings:
        raise ValidationError({"scope": _("No narrow rule covers this call. Allow it once, or for this chain.")})
    _expire(call)  # The clock may not have come to it yet.
    with transaction.atomic():
        if scope == Scope.ALWAYS:
            lock_project(call.project_id)
        lock_channel(call.turn.channel)
        call.refresh_from_db()
        if call.state != State.PENDING:
            raise ValidationError(_("This is settled already: %s.") % call.get_state_display().lower(), code="conflict")
        call.state, call.scope = State.ALLOWED if allow else State.DENIED, scope
        call.decided_by, call.note = actor.person, "" if allow else note
        call.save(update_fields=["state", "scope", "decided_by", "note"])
        _settle_cards([call.card_id])
        _carry_on(Turn.objects.get(pk=call.turn_id))
        if scope == Scope.ALWAYS:
            _remember(actor, call)
        audit.record(actor, call.state, call, {"digest": [None, call.digest], "scope": [None, scope]})


def _remember(actor: Actor, call: ToolCall) -> None:
    if call.tool != NETWORK:
        add_allow_rules(actor, call.turn.worker, call.widenings)
    elif not AllowedHost.objects.filter(address=call.widenings[0]).exists():
        allow_host(actor, AllowedHost(project=actor.project, address=call.widenings[0]))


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


def expire_calls() -> None:
    for call in ToolCall.objects.filter(state=State.PENDING, expires_at__lte=timezone.now()):
        _expire(call)


def _expire(call: ToolCall) -> None:
    if call.expires_at is None or call.expires_at > timezone.now():
        return
    with transaction.atomic():
        lock_channel(call.turn.channel)
        if ToolCall.objects.filter(pk=call.pk, state=State.PENDING).update(state=State.EXPIRED):
            _settle_cards([call.card_id])
            queueing.fail_turn(Turn.objects.get(pk=call.turn_id), EXPIRED)
            audit.record(OPERATOR, "expired", call, {"digest": [None, call.digest]})


def withdraw_calls(event: queueing.TurnEnded) -> None:
    pending = event.turn.tool_calls.filter(state=State.PENDING)
    if cards := list(pending.values_list("card", flat=True)):
        _settle_cards(cards)
        pending.update(state=State.WITHDRAWN)


def _settle_cards(cards: Sequence[int | None]) -> None:
    mark_changed(cards)
    clear_pings(Ping.objects.filter(message__in=cards))
