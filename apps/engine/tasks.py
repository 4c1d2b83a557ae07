"""The Celery task that runs a turn. A duplicate is harmless: only one can claim it."""

import logging
from contextlib import ExitStack, suppress
from typing import Any

from celery.signals import worker_ready, worker_shutting_down
from django.db import InterfaceError, OperationalError, connection
from django_scopes import scope

from apps.changes.models import Repository
from apps.core.queues import celery
from apps.engine import leases
from apps.engine.admission import Claim, claim_turn, find_queued_turn
from apps.engine.driver import Driver
from apps.engine.outcomes import OUR_FAULT
from apps.hosts.link import Link, LinkDown
from apps.hosts.models import get_local_host
from apps.runner.protocol import GetReadiness, Readiness
from apps.turns import queueing
from apps.turns.capacity import wake_waiting_turns
from apps.turns.models import Delivery, Turn

log = logging.getLogger(__name__)


@worker_ready.connect
def start_leases(**kwargs: Any) -> None:
    leases.start()


@worker_shutting_down.connect
def hand_turns_back(**kwargs: Any) -> None:
    leases.shut_down()


@celery.task(name=queueing.RUN_TURN)
def run_turn(project_id: int, turn_id: int) -> None:
    try:
        with scope(project=project_id):
            if not leases.shutting_down.is_set() and (turn := find_queued_turn(turn_id)):
                _attempt(turn)
    except (OperationalError, InterfaceError) as error:  # Its lease runs out, and the clock takes it from there.
        log.warning("Turn %s lost the database: %s", turn_id, error)
    finally:
        connection.close()


def _attempt(turn: Turn) -> None:
    with ExitStack() as stack:
        try:
            link = stack.enter_context(Link(turn.worker.account.host if turn.worker.account else get_local_host()))
            host = link.ask(GetReadiness(seat=turn.seat.key), Readiness)
        except LinkDown:
            claim_turn(turn, obstacle=Delivery.Reason.HOST_OFFLINE)
            return
        cloning = Repository.objects.filter(state=Repository.State.CLONING).exists()
        obstacle = Delivery.Reason.DISK_LOW if host.disk_is_low else Delivery.Reason.CLONING if cloning else ""
        if (claim := claim_turn(turn, obstacle=obstacle)) is None:
            return
        with suppress(leases.LeaseLost):
            _drive(claim, link, host.workspace)
    wake_waiting_turns(turn)


def _drive(claim: Claim, link: Link, workspace: str) -> None:
    turn = claim.turn
    try:
        with leases.keep_lease(turn) as ear:
            Driver(claim, link, ear, workspace).run()
    except LinkDown:
        with leases.fenced(turn):
            queueing.release_turn(turn, crashed=True)
    except (leases.LeaseLost, OperationalError, InterfaceError):
        raise
    except Exception:
        log.exception("Turn %s failed", turn.pk)
        with leases.fenced(turn):
            queueing.fail_turn(turn, OUR_FAULT)
