"""Starts and ends the processes of one seat, confined or, where a site admin allowed it, not."""

import asyncio
import os
import signal
import socket
from contextlib import suppress
from pathlib import Path

import psutil

from apps.runner import bubblewrap
from apps.runner.config import HostConfig, SeatFolders
from apps.runner.protocol import MAX_FRAME_BYTES, Surroundings

GATEWAY_PORT, PROXY_PORT = 28400, 28401
PROXY_VARIABLES = {
    **dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], f"http://127.0.0.1:{PROXY_PORT}"),
    **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1,localhost"),
}
# The system's limit counts threads. It only stops a runaway before the next look at the real cap.
THREADS_PER_PROCESS = 8
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class StartFailed(Exception):
    pass


class Sandbox:
    """One CLI process with no network. Its two listeners, the gateway's and the proxy's, are its only ways out."""

    isolated = True
    own_processes = 2  # bubblewrap's init and the CLI.
    process: asyncio.subprocess.Process
    listener: socket.socket
    proxy_listener: socket.socket | None = None
    # A process inside, through which its mounts can be seen.
    inner_pid = 0
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def __init__(self, config: HostConfig, folders: SeatFolders, bwrap: str, surroundings: Surroundings) -> None:
        self.config, self.folders, self.bwrap, self.surroundings = config, folders, bwrap, surroundings
        # One for each of the surroundings' forwards.
        self.forward_listeners: list[socket.socket] = []
        # As the CLI sees them.
        self.workspace, self.home, self.given = bubblewrap.WORKSPACE, bubblewrap.HOME, bubblewrap.GIVEN
        self.path = ":".join([*config.list_program_folders(), SYSTEM_PATH, f"{bubblewrap.OURS}/bin"])
        self.port = GATEWAY_PORT
        self._errors = b""

    async def start(self, cli: Path, arguments: list[str], env: dict[str, str]) -> None:
        around = self.surroundings
        ports = [GATEWAY_PORT, PROXY_PORT, *(forward.inner_port for forward in around.forwards)]
        # The launcher applies these. In bubblewrap's own environment, one such as LD_PRELOAD would act outside.
        variables = "".join(f"{name}={value}\0" for name, value in around.variables.items())
        (self.folders.given / "variables").write_text(variables, encoding="utf-8")
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                command = bubblewrap.build_command(self.bwrap, self.config, self.folders, around.repository, cli)
                tasks = max(self.config.processes, 64) * THREADS_PER_PROCESS
                command += [str(theirs.fileno()), ",".join(map(str, ports)), str(tasks), around.subfolder or "."]
                command += [f"{bubblewrap.OURS}/bin/{cli.name}", *arguments]
                await self._spawn(command, {**PROXY_VARIABLES, **env}, theirs.fileno())
            ours.settimeout(30)
            _, descriptors, _, _ = await asyncio.to_thread(socket.recv_fds, ours, 1, len(ports))
        if not descriptors:
            raise StartFailed(await self.end())
        self.listener, self.proxy_listener, *self.forward_listeners = (
            socket.socket(fileno=each) for each in descriptors
        )
        self.inner_pid = next((process.pid for process in await asyncio.to_thread(self.processes)), 0)

    async def _spawn(self, command: list[str], env: dict[str, str], *keep: int) -> None:
        # A socket, since the worker's shell could reopen a pipe through /proc and answer its own requests.
        ours, theirs = socket.socketpair()
        self.reader, self.writer = await asyncio.open_unix_connection(sock=ours, limit=MAX_FRAME_BYTES)
        with theirs:
            self.process = await asyncio.create_subprocess_exec(
                *command,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=asyncio.subprocess.PIPE,
                cwd=self.folders.workspace / ("" if self.isolated else self.surroundings.subfolder),
                env={
                    "HOME": self.home,
                    "PATH": self.path,
                    "LANG": "C.UTF-8",
                    "SHELL": "/bin/bash",
                    "GIT_CONFIG_SYSTEM": f"{self.given}/gitconfig",
                    **env,
                },
                pass_fds=keep,
                start_new_session=True,
            )
        self._collector = asyncio.create_task(self._collect_errors())

    async def _collect_errors(self) -> None:
        assert self.process.stderr
        while chunk := await self.process.stderr.read(4096):
            self._errors = (self._errors + chunk)[-1000:]

    @property
    def alive(self) -> bool:
        return self.process.returncode is None and not self.reader.at_eof()

    def processes(self) -> list[psutil.Process]:
        try:
            return psutil.Process(self.process.pid).children(recursive=True)
        except psutil.NoSuchProcess:
            return []

    def has_strays(self) -> bool:
        return len(self.processes()) > self.own_processes

    async def end(self) -> str:
        """Kills everything in the sandbox, and returns the last of what it wrote to standard error."""
        if self.process.returncode is None:
            self._kill()
        self.writer.close()
        await asyncio.wait([self._collector, asyncio.create_task(self.process.wait())], timeout=2)
        return self._errors.decode(errors="replace").strip()

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


class Unconfined(Sandbox):
    """A plain child process. It serves one turn, so its gateway token does too."""

    isolated = False

    def __init__(self, config: HostConfig, folders: SeatFolders, bwrap: str, surroundings: Surroundings) -> None:
        super().__init__(config, folders, bwrap, surroundings)
        self.workspace, self.home, self.given = str(folders.workspace), str(folders.home), str(folders.given)
        self.path = ":".join([*config.list_program_folders(), SYSTEM_PATH, f"{config.programs}/bin"])
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]

    async def start(self, cli: Path, arguments: list[str], env: dict[str, str]) -> None:
        await self._spawn([str(cli), *arguments], {**self.surroundings.variables, **env})

    def _kill(self) -> None:
        for child in self.processes():  # The CLI gives each command a process group of its own.
            with suppress(psutil.NoSuchProcess):
                child.kill()
        super()._kill()
