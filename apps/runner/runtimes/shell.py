"""Runs a project's own command, such as its set-up, in a seat's sandbox and with the same ways out."""

import codecs
from pathlib import Path

from apps.runner.protocol import Failure, Problem, TextWritten, TurnEnded
from apps.runner.runtimes.base import Runtime
from apps.runner.turn import Turn

MAX_LOG = 200_000


class Shell(Runtime):
    """The command is the persona's instructions. The reply, or the problem's detail, is the end of its output."""

    async def start(self, token: str) -> None:
        script = f"exec </dev/null 2>&1; set -eo pipefail\n{self.persona.instructions}"
        await self.sandbox.start(Path("/bin/bash"), ["-c", script], {"CI": "true"})

    async def run(self, turn: Turn) -> TurnEnded:
        decoder, log = codecs.getincrementaldecoder("utf-8")(errors="replace"), ""
        while chunk := await self.sandbox.reader.read(2**16):
            text = decoder.decode(chunk)
            if len(log) < MAX_LOG:
                turn.emit(TextWritten(text=text))
            log = (log + text)[-MAX_LOG:]
        failed = await self.sandbox.process.wait()
        return TurnEnded(problem=Problem(failure=Failure.CLI_ERROR, detail=log)) if failed else TurnEnded(reply=log)

    def interrupt(self) -> None:
        """It is ended with its sandbox."""
