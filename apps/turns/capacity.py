"""How many turns may run at once. One that waits for a person holds no place."""

from django.db.models import Count, Q

from apps.core.locks import lock
from apps.turns.models import Delivery, Turn
from apps.turns.queueing import send_turn

Reason = Delivery.Reason


def find_wait(turn: Turn) -> str:
    """Why the turn cannot run now, if it cannot. A free place stays free until the transaction ends."""
    account = turn.worker.account
    if account is None:
        return ""
    lock(f"host.{account.host_id}")
    running = Turn._base_manager.filter(ended_at=None, state=Turn.State.RUNNING)  # There is one host.
    counts = running.aggregate(host=Count("*"), account=Count("pk", filter=Q(account=account)))
    if account.max_concurrent and counts["account"] >= account.max_concurrent:
        return Reason.ACCOUNT_BUSY
    return Reason.HOST_BUSY if counts["host"] >= account.host.max_turns else ""


def wake_waiting_turns(finished: Turn) -> None:
    """Offers the place that a turn has left to the oldest ones that wait for it."""
    held = Delivery._base_manager.filter(state=Delivery.State.QUEUED, turn__isnull=False)
    held = held.filter(Q(reason=Reason.HOST_BUSY) | Q(reason=Reason.ACCOUNT_BUSY, worker__account=finished.account_id))
    for turn in Turn._base_manager.filter(pk__in=held.values("turn")).order_by("id")[:2]:
        send_turn(turn)
