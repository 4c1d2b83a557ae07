"""Runs one program to its end, with bounds on time and output."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path

SECONDS = 1800
MAX_OUTPUT_BYTES = 30 * 2**20


class GitFailed(Exception):
    pass


async def run(command: list[str], env: dict[str, str], *, cwd: Path | str = "/", cut: int | None = None) -> bytes:
    """With `cut`, longer output is cut there. Otherwise too much of it is a failure."""
    pipe, limit = asyncio.subprocess.PIPE, cut or MAX_OUTPUT_BYTES
    process = await asyncio.create_subprocess_exec(
        *command, env=env, cwd=cwd, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe, start_new_session=True
    )
    assert process.stdout and process.stderr
    errors = asyncio.create_task(_read_tail(process.stderr))
    try:
        async with asyncio.timeout(SECONDS):
            try:
                output = await process.stdout.readexactly(limit + 1)
            except asyncio.IncompleteReadError as whole:
                if await process.wait():
                    raise GitFailed((await errors).strip() or f"It ended with status {process.returncode}.") from None
                return whole.partial
        if cut:
            return output
        raise GitFailed("The result is larger than 30 MB.")
    except TimeoutError:
        raise GitFailed("It took longer than 30 minutes.") from None
    finally:
        errors.cancel()
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


async def _read_tail(stream: asyncio.StreamReader) -> str:
    tail = b""
    while chunk := await stream.read(4096):
        tail = (tail + chunk)[-1000:]
    return tail.decode(errors="replace")
