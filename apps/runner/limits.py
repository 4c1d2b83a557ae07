"""Watches what sandboxes use. It needs no control groups, which an ordinary user often cannot make."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import psutil

from apps.runner.config import HostConfig
from apps.runner.protocol import Failure, Problem
from apps.runner.sandbox import Sandbox

MEGABYTE = 2**20


def is_disk_low(config: HostConfig) -> bool:
    config.seats.mkdir(mode=0o700, parents=True, exist_ok=True)
    return shutil.disk_usage(config.seats).free < config.free_disk_mb * MEGABYTE


def check_temporary_space(sandbox: Sandbox) -> Problem | None:
    """The system enforces this cap. We only notice that it was hit."""
    with suppress(OSError):
        for folder in ("tmp", "dev/shm") if sandbox.isolated else ():
            if shutil.disk_usage(f"/proc/{sandbox.inner_pid}/root/{folder}").free < MEGABYTE:
                return Problem(failure=Failure.TEMPORARY_SPACE, detail=str(sandbox.config.temporary_mb))
    return None


def find_excesses(sandboxes: Iterable[Sandbox]) -> dict[Sandbox, Problem]:
    """One pass over the system's processes serves all of them."""
    children = defaultdict(list)
    for process in psutil.process_iter(["ppid"]):
        children[process.info["ppid"]].append(process)
    found = {}
    for sandbox in sandboxes:
        family = list(children[sandbox.process.pid])
        for process in family:
            family += children.pop(process.pid, ())
        if problem := _check(sandbox, family):
            found[sandbox] = problem
    return found


def _check(sandbox: Sandbox, processes: list[psutil.Process]) -> Problem | None:
    config = sandbox.config
    if len(processes) > config.processes:
        return Problem(failure=Failure.PROCESSES, detail=str(config.processes))
    # Resident memory counts shared pages once per process. The exact figure is slow, so it only confirms.
    if all(_sum_memory(processes, exact=exact) > config.memory_mb * MEGABYTE for exact in (False, True)):
        return Problem(failure=Failure.MEMORY, detail=str(config.memory_mb))
    return check_temporary_space(sandbox)


def _sum_memory(processes: list[psutil.Process], *, exact: bool) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            usage = process.memory_full_info() if exact else process.memory_info()
            total += getattr(usage, "pss", usage.rss)
    return total
