"""One running turn, as the runtime and the gateway see it."""

import asyncio
from collections.abc import Callable
from typing import Any
from uuid import UUID

from apps.runner.protocol import Answer, Frame, Problem, Question, StartTurn

ENDED = "The turn has ended."


class Turn:
    def __init__(self, order: StartTurn, write: Callable[[bytes], None]) -> None:
        self.order = order
        self.over: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        # Why the latest model call failed. The gateway knows this better than the CLI does.
        self.call_problem: Problem | None = None
        self.calls: set[asyncio.Task] = set()
        # The proxy's open connections, and the answer for each host and port.
        self.connections: set[asyncio.Task] = set()
        self.hosts: dict[tuple[str, int], asyncio.Task[Answer]] = {}
        self.failed_servers: set[str] = set()
        # A cap that was hit.
        self.excess: Problem | None = None
        # Allowed tool calls that have yet to pass the gateway.
        self.grants: list[tuple[str, dict[str, Any]]] = []
        self._write = write
        self._questions: dict[UUID, asyncio.Future[Answer]] = {}

    def emit(self, event: Frame) -> None:
        self._write(event.model_copy(update={"ref": self.order.ref}).encode())

    async def ask(self, question: Question) -> Answer:
        """The server's answer. Once the turn is over, every answer is no."""
        if self.over.done():
            return Answer(id=question.id, allow=False, text=ENDED)
        future = self._questions[question.id] = asyncio.get_running_loop().create_future()
        self.emit(question)
        return await future

    def settle(self, answer: Answer) -> None:
        future = self._questions.pop(answer.id, None)
        if future and not future.done():
            future.set_result(answer)

    def use_grant(self, tool: str, arguments: dict[str, Any]) -> bool:
        if granted := (tool, arguments) in self.grants:
            self.grants.remove((tool, arguments))
        return granted

    def end(self, excess: Problem | None = None) -> None:
        if not self.over.done():
            self.excess = excess
            self.over.set_result(None)
        for connection in self.connections:
            connection.cancel()
        for question in list(self._questions):
            self.settle(Answer(id=question, allow=False, text=ENDED))
