"""Keeps one project's open pages up to date, within one web process.

Redis only says when to look. What is sent is read from PostgreSQL after each page's own last event number,
so a lost wake-up delays an update until the next beat and never skips it.
"""

import asyncio
import json
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db import DatabaseError
from django_scopes import scope

from apps.core.handler import in_thread
from apps.core.hub import hub
from apps.room.rendering import build_update
from apps.room.sight import Sight, find_sight

if TYPE_CHECKING:
    from apps.room.socket import Reader

log = logging.getLogger(__name__)
BEAT_SECONDS = 4
RECHECK_SECONDS = 30
# A burst of messages is drawn in a few batches, not one by one.
BREATHER_SECONDS = 0.005
BEAT, RECHECK, INBOX = (json.dumps({"type": kind}) for kind in ("beat", "recheck", "inbox"))
_feeds: dict[int | None, "Feed"] = {}


def join_feed(reader: "Reader") -> "Feed":
    project = reader.sight.project
    feed = _feeds.get(project) or _feeds.setdefault(project, Feed(project))
    feed.readers[reader.channel].add(reader)
    feed.refresh(reader.channel)
    return feed


class Feed:
    def __init__(self, project: int | None) -> None:
        self.project = project
        # By the channel that they have open, or None.
        self.readers: dict[int | None, set[Reader]] = defaultdict(set)
        self._events: asyncio.Queue[str] = asyncio.Queue()
        self._stale: set[int] = set()
        self._refreshing: dict[int, asyncio.Task] = {}
        self._checked_at = time.monotonic()
        self._task = asyncio.create_task(self._run())

    def leave(self, reader: "Reader") -> None:
        self.readers[reader.channel].discard(reader)
        if not self.readers[reader.channel]:
            del self.readers[reader.channel]
        if not self.readers and _feeds.get(self.project) is self:
            del _feeds[self.project]
            self._task.cancel()

    def _everyone(self) -> list["Reader"]:
        return [reader for readers in self.readers.values() for reader in readers]

    async def _run(self) -> None:
        """One event at a time, so that nothing which follows a loss of access overtakes it."""
        put = self._events.put_nowait
        beating = asyncio.create_task(self._beat())
        try:
            with (
                hub.listen("access", lambda _: put(RECHECK)),
                hub.listen("inbox", put),
                hub.listen(f"project.{self.project}", put),
            ):
                while True:
                    try:
                        await self._handle(await self._events.get() or BEAT)
                    except Exception:  # Perhaps access could not be checked. They reconnect, and are judged then.
                        log.exception("Could not pass on an event")
                        for reader in self._everyone():
                            await reader.dismiss(retry=True)
        finally:
            beating.cancel()

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            self._events.put_nowait(RECHECK if time.monotonic() - self._checked_at > RECHECK_SECONDS else BEAT)

    async def _handle(self, text: str) -> None:
        event = json.loads(text)
        channel = event.get("channel")
        match event["type"]:
            case "delta" | "draft":
                await _send(text, (each for each in self.readers.get(channel, ()) if not each.sight.is_guest))
            case "changed":
                self.refresh(channel)
            case "posted":  # Those who have the channel open learn of it from its update.
                self.refresh(channel)
                others = (each for key, group in self.readers.items() if key != channel for each in group)
                await _send(text, (each for each in others if each.sight.sees(channel, event["members_only"])))
            case "status" | "board":
                await _send(text, (each for each in self._everyone() if each.sight.sees(channel, members_only=True)))
            case "inbox":
                await _send(INBOX, (each for each in self._everyone() if each.sight.person in event["people"]))
            case "recheck" | "beat":
                if event["type"] == "recheck":
                    await self._recheck()
                await _send(BEAT, self._everyone())
                for channel in list(self.readers):
                    self.refresh(channel)

    async def _recheck(self) -> None:
        readers = self._everyone()
        self._checked_at = time.monotonic()

        def look() -> dict[str, Sight | None]:
            keys = {reader.session_key: reader.permission for reader in readers}
            return {key: find_sight(key, permission, pk=self.project) for key, permission in keys.items()}

        sights = await in_thread(look)
        for reader in readers:
            await reader.change_sight(sights[reader.session_key])

    def refresh(self, channel: int | None) -> None:
        if channel in self.readers and channel is not None:
            self._stale.add(channel)
            if channel not in self._refreshing:
                self._refreshing[channel] = asyncio.create_task(self._catch_up(channel))

    async def _catch_up(self, channel: int) -> None:
        try:
            while channel in self._stale:
                self._stale.discard(channel)
                alike = defaultdict(list)
                for reader in self.readers.get(channel, ()):
                    alike[reader.rev, reader.sight.is_guest].append(reader)
                for (rev, is_guest), readers in alike.items():
                    if update := await in_thread(self._build, channel, rev, is_guest):
                        for reader in readers:
                            reader.rev = update["rev"]
                        await _send(json.dumps(update), readers)
                await asyncio.sleep(BREATHER_SECONDS)
        except DatabaseError as error:
            log.warning("Could not update open pages: %s", error)
        finally:
            del self._refreshing[channel]

    def _build(self, channel: int, rev: int, is_guest: bool) -> dict[str, Any] | None:
        with scope(project=self.project):
            return build_update(channel, after=rev, for_guest=is_guest)


async def _send(text: str, readers: Iterable["Reader"]) -> None:
    for reader in list(readers):
        await reader.tell(text)
