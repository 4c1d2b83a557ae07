"""A web process's one Redis subscription, fanned out in memory."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import redis.asyncio
from django.conf import settings

from apps.core.live import TO_WEB

log = logging.getLogger(__name__)
# It gets the event's JSON, or "" for a bare wake-up. It must not block.
Listener = Callable[[str], None]


class Hub:
    def __init__(self) -> None:
        self._listeners: dict[str, set[Listener]] = defaultdict(set)
        self._task: asyncio.Task | None = None

    @contextmanager
    def listen(self, topic: str, listener: Listener) -> Iterator[None]:
        if self._task is None:
            self._task = asyncio.create_task(self._run())
        self._listeners[topic].add(listener)
        try:
            yield
        finally:
            self._listeners[topic].discard(listener)
            if not self._listeners[topic]:
                del self._listeners[topic]

    async def _run(self) -> None:
        client = redis.asyncio.Redis.from_url(
            settings.REDIS_URL, decode_responses=True, socket_timeout=None, retry=None
        )
        while True:
            with suppress(redis.RedisError, OSError):
                async with client.pubsub() as subscription:
                    await subscription.subscribe(TO_WEB)
                    async for message in subscription.listen():
                        if message["type"] == "message":
                            self._tell(*message["data"].split(" ", 1))
                        else:  # Subscribed, perhaps again: anything may have been missed.
                            for topic in list(self._listeners):
                                self._tell(topic, "")
            await asyncio.sleep(0.25)

    def _tell(self, topic: str, event: str) -> None:
        for listener in list(self._listeners.get(topic, ())):
            try:
                listener(event)
            except Exception:
                log.exception("A listener of %s failed", topic)


hub = Hub()
