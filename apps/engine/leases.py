"""A Celery process's hold on its turns: one thread renews every lease, and one hears Redis for all of them."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

import redis
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from apps.chat.events import lock_channel
from apps.core import live
from apps.turns.models import Turn

log = logging.getLogger(__name__)
LEASE_SECONDS = 8
BEAT_SECONDS = 1.5
shutting_down = threading.Event()
# By turn and attempt. A byte on a bell tells that turn's thread to read its row again.
_bells: dict[tuple[int, int], socket.socket] = {}


class LeaseLost(Exception):
    """The turn was stopped, or a newer attempt has it."""


def next_expiry() -> datetime:
    return timezone.now() + timedelta(seconds=LEASE_SECONDS)


def check_lease(turn: Turn) -> None:
    """Also brings `turn.state` up to date."""
    held = Turn.objects.filter(pk=turn.pk, attempt=turn.attempt, lease_until__isnull=False)
    state = next(iter(held.values_list("state", flat=True)), None)
    if state is None:
        raise LeaseLost
    turn.state = state


@contextmanager
def fenced(turn: Turn) -> Iterator[None]:
    """A transaction with the channel locked, entered only while this attempt still has the turn."""
    with transaction.atomic():
        lock_channel(turn.channel)
        check_lease(turn)
        yield


@contextmanager
def keep_lease(turn: Turn) -> Iterator[socket.socket]:
    """Gives the socket on which the turn's bell rings."""
    ear, bell = socket.socketpair()
    bell.setblocking(False)
    with ear, bell:
        _bells[turn.pk, turn.attempt] = bell
        try:
            yield ear
        finally:
            del _bells[turn.pk, turn.attempt]


def start() -> None:
    for duty in (_renew_forever, _listen_forever):
        threading.Thread(target=duty, daemon=True).start()


def shut_down() -> None:
    shutting_down.set()
    _ring_all()


def _ring(key: tuple[int, int]) -> None:
    with suppress(KeyError, OSError):  # The turn has just ended, or has rings enough waiting.
        _bells[key].send(b".")


def _ring_all() -> None:
    for key in list(_bells):
        _ring(key)


def _renew_forever() -> None:
    while True:
        live.report_alive("turns")
        try:
            _renew(list(_bells))
        except DatabaseError as error:
            log.warning("Could not renew leases: %s", error)
        finally:
            connection.close()
        time.sleep(BEAT_SECONDS)


def _renew(keys: list[tuple[int, int]]) -> None:
    if not keys:
        return
    with connection.cursor() as cursor:
        # A locked row is skipped until the next beat, so this waits for nobody and can deadlock with nobody.
        cursor.execute(
            """
            UPDATE turns_turn SET lease_until = %s WHERE id IN (
                SELECT id FROM turns_turn
                WHERE (id, attempt) IN (SELECT * FROM unnest(%s::bigint[], %s::int[])) AND lease_until IS NOT NULL
                FOR NO KEY UPDATE SKIP LOCKED
            ) RETURNING id, attempt
            """,
            [next_expiry(), [turn for turn, _ in keys], [attempt for _, attempt in keys]],
        )
        renewed = set(cursor.fetchall())
    for key in set(keys) - renewed:
        _ring(key)


def _listen_forever() -> None:
    client = redis.Redis.from_url(settings.REDIS_URL, socket_timeout=None, retry=None)
    while True:
        with suppress(redis.RedisError), client.pubsub() as subscription:
            subscription.subscribe(live.TO_TURNS)
            for message in subscription.listen():
                for key in list(_bells):
                    if message["type"] != "message" or key[0] == int(message["data"]):
                        _ring(key)
        time.sleep(0.25)
