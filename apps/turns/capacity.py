"""How many turns may run at once. One that waits for a person holds no place."""

from apps.core.locks import lock
from apps.turns.models import Delivery, Turn
from apps.turns.queueing import send_turn


def find_wait(turn: Turn) -> str:
    """Why the turn cannot run now, if it cannot. A free place stays free until the transaction ends."""
    account = turn.worker.account
    if account and account.max_concurrent:
        lock(f"account.{account.pk}")
        running = Turn._base_manager.filter(ended_at=None, state=Turn.State.RUNNING)
        if running.filter(account=account).count() >= account.max_concurrent:
            return Delivery.Reason.ACCOUNT_BUSY
    return ""


def wake_waiting_turns(finished: Turn) -> None:
    """Offers the place that a turn has left to the oldest ones that wait for it."""
    if finished.account and finished.account.max_concurrent:
        waiting = Turn._base_manager.filter(ended_at=None, state=Turn.State.QUEUED, worker__account=finished.account)
        for turn in waiting.order_by("id")[:2]:
            send_turn(turn)
