"""Listens on the runner's socket and carries out the protocol's operations."""

import asyncio
import logging
import signal
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from pathlib import PurePosixPath

from pydantic import ValidationError

from apps.runner import files, protocol
from apps.runner.config import HostConfig
from apps.runner.git.jobs import Report
from apps.runner.limits import is_disk_low
from apps.runner.relay import Relay
from apps.runner.seats import Seats
from apps.runner.turn import Turn

log = logging.getLogger(__name__)


class Connection:
    """One link. Its turns end with it."""

    def __init__(self, seats: Seats, writer: asyncio.StreamWriter) -> None:
        self.seats, self.relay, self.writer = seats, seats.relay, writer
        self.turns: dict[str, Turn] = {}
        self.tasks: set[asyncio.Task] = set()

    async def serve(self, reader: asyncio.StreamReader) -> None:
        try:
            while True:
                self.carry_out(protocol.OPERATIONS.validate_json(await reader.readuntil()))
        except (EOFError, ConnectionError):
            pass
        except (ValidationError, asyncio.LimitOverrunError):  # Their text could quote a key.
            log.error("Dropped a link that sent something other than an operation.")
        finally:
            self.writer.close()
            for turn in self.turns.values():
                turn.end()
        await asyncio.gather(*self.tasks)

    def write(self, data: bytes) -> None:
        if not self.writer.is_closing():
            self.writer.write(data)

    def carry_out(self, operation: protocol.Operation) -> None:
        turn = self.turns.get(operation.ref)
        match operation:
            case protocol.StartTurn():
                self.turns[operation.ref] = turn = Turn(operation, self.write)
                self._in_background(self._run(turn))
            case protocol.StopTurn() if turn:
                turn.end()
            case protocol.Answer() if turn:
                turn.settle(operation)
            case protocol.ForgetCalls():
                for call in operation.ids:
                    self.relay.unrecorded.pop(call, None)
            case protocol.GetStatus():
                self.write(self._status(operation.ref).encode())
            case protocol.GetReadiness():
                facts = {"disk_is_low": is_disk_low(self.seats.config), "workspace": self.seats.locate(operation.seat)}
                self.write(protocol.Readiness.model_validate({"ref": operation.ref, **facts}).encode())
            case protocol.ResolvePath():
                path = self.seats.resolve(operation.seat, operation.path)
                self.write(protocol.PathResolved(ref=operation.ref, path=path).encode())
            case protocol.CheckEndpoint():
                self._in_background(self._check(operation))
            case protocol.RunJob():
                self._in_background(self._run_job(operation))
            case protocol.GiveFile():
                self._in_background(self._give(operation))
            case protocol.TakeFile():
                self._in_background(self._take(operation))
            case protocol.RemoveSeats():
                self._in_background(self._remove(operation))

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def _status(self, ref: str) -> protocol.Status:
        return protocol.Status(
            ref=ref,
            sandbox_problem=self.seats.bwrap.problem,
            disk_is_low=is_disk_low(self.seats.config),
            warm_seats=len(self.seats.warm),
            open_calls=list(self.relay.open_calls),
            unrecorded_calls=list(self.relay.unrecorded.values()),
        )

    async def _run(self, turn: Turn) -> None:
        try:
            await self.seats.run(turn)
        finally:
            if self.turns.get(turn.order.ref) is turn:  # The link's next turn may have begun.
                del self.turns[turn.order.ref]

    async def _run_job(self, operation: protocol.RunJob) -> None:
        if self.seats.bwrap.program or operation.may_run_unisolated or not hasattr(operation.job, "place"):
            report = await self.seats.checkouts.carry_out(operation.job)
        else:
            report = Report(problem=f"No sandbox can start on the host ({self.seats.bwrap.problem}).")
        self.write(protocol.JobDone(ref=operation.ref, report=report).encode())

    async def _check(self, operation: protocol.CheckEndpoint) -> None:
        problem = await self.relay.check(operation.endpoint, operation.model)
        self.write(protocol.Done(ref=operation.ref, problem=problem).encode())

    async def _give(self, operation: protocol.GiveFile) -> None:
        problem = None
        try:
            folders = self.seats.config.folders(operation.seat)
            await asyncio.to_thread(files.give_file, folders, operation.name, operation.content)
        except (OSError, ValueError) as error:
            problem = protocol.Problem(failure=protocol.Failure.HOST_ERROR, detail=str(error))
        self.write(protocol.Done(ref=operation.ref, problem=problem).encode())

    async def _take(self, operation: protocol.TakeFile) -> None:
        seats, seat = self.seats, operation.seat
        path = PurePosixPath(seats.resolve(seat, operation.path))
        try:
            content = await asyncio.to_thread(files.take_file, seats.config.folders(seat), path, seats.locate(seat))
            self.write(protocol.FileTaken(ref=operation.ref, content=content).encode())
        except files.Unreadable as error:
            self.write(protocol.FileTaken(ref=operation.ref, problem=str(error)).encode())

    async def _remove(self, operation: protocol.RemoveSeats) -> None:
        for seat in operation.seats:
            await self.seats.remove(seat)
        self.write(protocol.Done(ref=operation.ref).encode())


async def serve(config: HostConfig) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with AsyncExitStack() as stack:
        relay = Relay()
        await relay.start(stack)
        seats = Seats(config, relay)
        stack.push_async_callback(seats.close)

        async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with suppress(asyncio.CancelledError):
                await Connection(seats, writer).serve(reader)

        server = await asyncio.start_unix_server(accept, config.socket, limit=protocol.MAX_FRAME_BYTES, backlog=512)
        stack.callback(server.close)
        config.socket.chmod(0o600)
        while not stopping.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), 0.5)
            await seats.enforce_caps()
            await seats.tidy()
