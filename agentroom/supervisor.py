"""Keeps child processes running, and ends them however we ourselves end."""

import fcntl
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from gettext import gettext as _
from pathlib import Path
from typing import IO, Self

import psutil
from click import ClickException, echo

# A fork shares the loaded code's memory. Elsewhere than on Linux, system libraries make forking unsafe.
CONTEXT = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
STOP_SECONDS = 5
# Each child has one of these. Its input ends when we close it or die, kill -9 included; it then ends the child's group.
WARDEN = f"""
read _
kill -s "$2" -- "-$1" || {{ [ "$(ps -o pgid= -p "$1")" -eq "$3" ] && kill -s KILL "$1"; }}  # It has no group yet.
i=0
while kill -s 0 -- "-$1" && [ $((i += 1)) -le {STOP_SECONDS * 20} ]; do sleep 0.05; done
kill -s KILL -- "-$1"
"""
_lifelines: list[IO[bytes]] = []


class AlreadyRunning(ClickException):
    pass


@dataclass(frozen=True)
class Service:
    name: str
    run: Callable[[], None]
    stop_signal: str = "TERM"


def execute(command: list[str], env: dict[str, str]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.chdir("/")
    os.execve(command[0], command, env)


def _enter(service: Service) -> None:
    os.setpgid(0, 0)  # Ctrl-C reaches only the supervisor, which stops things in order.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    for lifeline in _lifelines:
        lifeline.close()
    service.run()


class Child:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.restart_at: float | None = None
        self._delay = 0.0
        self._start()

    def _start(self) -> None:
        self.process = CONTEXT.Process(target=_enter, args=(self.service,), name=self.service.name)
        self.process.start()
        assert self.process.pid
        with suppress(OSError):  # Both sides do this, so the group exists whichever runs first.
            os.setpgid(self.process.pid, self.process.pid)
        command = [
            "/bin/sh",
            "-c",
            WARDEN,
            "warden",
            str(self.process.pid),
            self.service.stop_signal,
            str(os.getpgrp()),
        ]
        self._warden = subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True, env={"PATH": os.defpath}
        )
        assert self._warden.stdin
        self._lifeline = self._warden.stdin
        _lifelines.append(self._lifeline)
        self._started_at, self.restart_at = time.monotonic(), None

    def ask_to_stop(self) -> None:
        if not self._lifeline.closed:
            _lifelines.remove(self._lifeline)
            self._lifeline.close()

    @property
    def gone(self) -> bool:
        return not self.process.is_alive() and self._warden.poll() is not None

    def keep_alive(self) -> None:
        if self.process.is_alive():
            return
        now = time.monotonic()
        if self.restart_at is None:
            self._delay = min(self._delay * 2 + 0.25, 8) if now - self._started_at < 10 else 0
            self.restart_at = now + self._delay
            facts = {"name": self.service.name, "status": self.process.exitcode}
            echo(_("%(name)s ended with status %(status)s. Restarting it.") % facts, err=True)
            self.ask_to_stop()
        if now >= self.restart_at and self.gone:
            self._start()


class Supervisor:
    """Services that start together stop together, the last to start first."""

    def __init__(self, pid_folder: Path) -> None:
        self._pid_folder = pid_folder
        self._stages: list[list[Child]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for stage in reversed(self._stages):
            for child in stage:
                child.ask_to_stop()
            while not all([child.gone for child in stage]):  # noqa: C419  Asking each one reaps it.
                time.sleep(0.01)
            for child in stage:
                self._pid_file(child).unlink(missing_ok=True)

    def start(self, *services: Service) -> None:
        self._stages.append(stage := [])
        for service in services:
            stage.append(child := Child(service))
            self._pid_file(child).write_text(str(child.process.pid))

    def keep_alive(self) -> None:
        for child in (child for stage in self._stages for child in stage):
            before = child.process
            child.keep_alive()
            if child.process is not before:
                self._pid_file(child).write_text(str(child.process.pid))

    def wait_for(self, name: str, is_ready: Callable[[], bool], *, seconds: float = 60) -> None:
        deadline = time.monotonic() + seconds
        while not is_ready():
            if time.monotonic() > deadline:
                raise ClickException(_("%s did not start. Its own messages are above.") % name)
            self.keep_alive()
            time.sleep(0.02)

    def _pid_file(self, child: Child) -> Path:
        return self._pid_folder / f"{child.service.name}.pid"


@contextmanager
def lock_folder(folder: Path, *, briefly: bool = False) -> Iterator[None]:
    """A brief holder is waited for. So are the forked children of one that was killed, which share its lock."""
    with (folder / "lock").open("a+") as file:
        deadline = time.monotonic() + 60
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            file.seek(0)
            holder = file.read()
            if _is_running(holder) or time.monotonic() > deadline:
                facts = {"folder": folder, "pid": holder}
                raise AlreadyRunning(_("AgentRoom is already running on %(folder)s (process %(pid)s).") % facts)
            time.sleep(0.05)
        file.truncate(0)
        file.write("" if briefly else str(os.getpid()))
        file.flush()
        yield


def _is_running(pid: str) -> bool:
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except (ValueError, psutil.NoSuchProcess):
        return False
