"""Runs each seat's turns one at a time, and keeps its CLI warm between them."""

import asyncio
import logging
import shutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from uuid import UUID

from apps.runner.bubblewrap import WORKSPACE, find_bubblewrap
from apps.runner.config import HostConfig
from apps.runner.gateway import Gateway
from apps.runner.git.checkouts import Checkouts
from apps.runner.git.process import GitFailed
from apps.runner.limits import find_excesses
from apps.runner.notes import add_notes
from apps.runner.paths import resolve_path
from apps.runner.protocol import GIVEN_FILES, Failure, Problem, StartTurn, TurnEnded
from apps.runner.relay import Relay
from apps.runner.runtimes import RUNTIMES, Runtime
from apps.runner.sandbox import Sandbox, StartFailed, Unconfined
from apps.runner.turn import Turn

log = logging.getLogger(__name__)
INTERRUPT_SECONDS = 1.5


@dataclass
class Cli:
    runtime: Runtime
    gateway: Gateway

    def suits(self, order: StartTurn) -> bool:
        runtime = self.runtime
        return runtime.sandbox.alive and (runtime.persona, runtime.session) == (order.persona, order.session)


@dataclass
class Seat:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    latest: Turn | None = None
    cli: Cli | None = None
    used_at: float = 0

    async def cool(self) -> str:
        """Ends the CLI, if any, and returns its last error output."""
        cli, self.cli = self.cli, None
        if cli is None:
            return ""
        cli.gateway.close()
        return await cli.runtime.sandbox.end()


class Seats:
    def __init__(self, config: HostConfig, relay: Relay) -> None:
        self.config, self.relay = config, relay
        self.bwrap = find_bubblewrap(config.programs)
        self.checkouts = Checkouts(config, self.bwrap.program, self.hold)
        self._seats: dict[UUID, Seat] = {}

    @asynccontextmanager
    async def hold(self, key: UUID, *, for_turn: bool = False) -> AsyncIterator[None]:
        """Keeps turns off the seat. To prepare a new turn, it ends an older attempt; for anything else it gives way."""
        seat = self._seats.setdefault(key, Seat())
        if seat.latest and not seat.latest.over.done():
            if not for_turn:
                raise GitFailed("Its worker is in the middle of a turn.")
            seat.latest.end()
        async with seat.lock:
            if not for_turn:
                await seat.cool()
            yield

    @property
    def warm(self) -> list[Seat]:
        return [seat for seat in self._seats.values() if seat.cli]

    def locate(self, seat: UUID) -> str:
        """Where the seat's CLI sees its workspace."""
        return WORKSPACE if self.bwrap.program else str(self.config.folders(seat).workspace)

    def resolve(self, seat: UUID, path: str) -> str:
        return resolve_path(path, workspace=self.locate(seat), on_host=self.config.folders(seat).workspace)

    async def run(self, turn: Turn) -> None:
        order = turn.order
        if not (self.bwrap.program or order.may_run_unisolated):
            turn.emit(TurnEnded(problem=Problem(failure=Failure.NO_SANDBOX, detail=self.bwrap.problem)))
            return
        seat = self._seats.setdefault(order.seat, Seat())
        if older := seat.latest:
            if (older.order.turn, older.order.attempt) > (order.turn, order.attempt):
                turn.emit(TurnEnded(stopped=True))
                return
            older.end()
        seat.latest = turn
        async with seat.lock:
            ended = await self._run_guarded(seat, turn)
            turn.end()
            turn.emit(ended)
            seat.used_at = time.monotonic()
            if seat.cli and (ended.problem or not await _may_stay_warm(seat.cli.runtime.sandbox)):
                await seat.cool()
        await self.tidy()

    async def _run_guarded(self, seat: Seat, turn: Turn) -> TurnEnded:
        try:
            if turn.over.done():
                return TurnEnded(stopped=True)
            order = turn.order
            persona = add_notes(order.persona, self.config.folders(order.seat), self.locate(order.seat))
            turn.order = order.model_copy(update={"persona": persona})
            if not (seat.cli and seat.cli.suits(turn.order)):
                await seat.cool()
                seat.cli = await self._start(turn.order)
            return await self._converse(seat, seat.cli, turn)
        except (EOFError, ConnectionError):
            return TurnEnded(problem=Problem(failure=Failure.CLI_DIED, detail=(await seat.cool())[-300:]))
        except Exception as error:
            if not isinstance(error, StartFailed | OSError):
                log.exception("Turn %s failed", turn.order.turn)
            return TurnEnded(problem=Problem(failure=Failure.CLI_DIED, detail=str(error)[-300:]))

    async def _start(self, order: StartTurn) -> Cli:
        folders = self.config.folders(order.seat)
        folders.create()
        bwrap = self.bwrap.program
        sandbox = (Sandbox if bwrap else Unconfined)(self.config, folders, bwrap, order.persona.surroundings)
        runtime = RUNTIMES[order.persona.runtime](sandbox, order.persona, order.session)
        gateway = Gateway(self.relay, sandbox)
        await runtime.start(gateway.token)
        await gateway.start()
        return Cli(runtime, gateway)

    async def _converse(self, seat: Seat, cli: Cli, turn: Turn) -> TurnEnded:
        cli.gateway.turn = turn
        # With no sandbox, nothing is mounted where the prompt says that files are.
        prompt = turn.order.prompt.replace(f'path="{GIVEN_FILES}/', f'path="{cli.runtime.sandbox.given}/files/')
        turn.order = turn.order.model_copy(update={"prompt": prompt})
        work = asyncio.create_task(cli.runtime.run(turn))
        either: list[asyncio.Future] = [work, turn.over]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if turn.excess:
            work.cancel()
            await seat.cool()
            return TurnEnded(problem=turn.excess)
        if work.done():
            if turn.calls and not work.exception():  # So that the reply never arrives before its cost.
                await asyncio.wait(turn.calls, timeout=1)
            return work.result()
        cli.runtime.interrupt()
        await asyncio.wait([work], timeout=INTERRUPT_SECONDS)
        if work.cancel() or work.exception():
            await seat.cool()
        return TurnEnded(stopped=True)

    async def enforce_caps(self) -> None:
        busy = {
            seat.cli.runtime.sandbox: seat.latest for seat in self._seats.values() if seat.cli and seat.lock.locked()
        }
        for sandbox, excess in (await asyncio.to_thread(find_excesses, busy)).items() if busy else ():
            if turn := busy[sandbox]:
                turn.end(excess)

    async def tidy(self) -> None:
        """Ends the CLIs that idled too long, and the oldest of too many."""
        idle = sorted((seat for seat in self.warm if not seat.lock.locked()), key=lambda seat: -seat.used_at)
        for rank, seat in enumerate(idle):
            expired = time.monotonic() - seat.used_at > self.config.warm_seconds
            if (expired or rank >= self.config.warm_seats) and not seat.lock.locked():
                async with seat.lock:
                    await seat.cool()
        self._seats = {key: seat for key, seat in self._seats.items() if seat.cli or not _is_at_rest(seat)}

    async def remove(self, key: UUID) -> None:
        if seat := self._seats.get(key):
            await self._release(seat)
        await asyncio.to_thread(shutil.rmtree, self.config.folders(key).root, ignore_errors=True)

    async def close(self) -> None:
        await asyncio.gather(*map(self._release, self._seats.values()))

    async def _release(self, seat: Seat) -> None:
        if seat.latest:
            seat.latest.end()
        async with seat.lock:
            await seat.cool()


def _is_at_rest(seat: Seat) -> bool:
    return not seat.lock.locked() and (seat.latest is None or seat.latest.over.done())


async def _may_stay_warm(sandbox: Sandbox) -> bool:
    """A process that outlived its turn could use the next turn's rights."""
    return sandbox.isolated and not await asyncio.to_thread(sandbox.has_strays)
