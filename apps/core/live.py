"""Wake-ups and passing events, over Redis. Nothing here is a record: a listener must survive missing any of it."""

import json
from contextlib import suppress
from functools import cache, partial
from typing import Any

import redis
from django.conf import settings
from django.db import transaction

TO_WEB = "agentroom.live"
TO_TURNS = "agentroom.turns"
ALIVE_SECONDS = 6


@cache
def get_redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, retry=None, max_connections=1024)


def publish(topic: str, event: dict[str, Any] | None = None, *, to: str = TO_WEB) -> None:
    """With no event, it only says that something under this topic has changed in the database."""
    with suppress(redis.RedisError):
        get_redis().publish(to, f"{topic} {json.dumps(event) if event else ''}")


def publish_on_commit(topic: str, event: dict[str, Any] | None = None, *, to: str = TO_WEB) -> None:
    transaction.on_commit(partial(publish, topic, event, to=to))


def recheck_access_on_commit() -> None:
    """Has every open socket judged again. Call it whenever someone may have lost a right."""
    publish_on_commit("access")


def report_alive(process: str) -> None:
    with suppress(redis.RedisError):
        get_redis().set(f"agentroom.alive.{process}", 1, ex=ALIVE_SECONDS)


def is_alive(process: str) -> bool:
    with suppress(redis.RedisError):
        return bool(get_redis().exists(f"agentroom.alive.{process}"))
    return False
