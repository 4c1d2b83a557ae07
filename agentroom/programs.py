"""Fetches the servers and tools that we run, from conda-forge into the user's cache."""

import asyncio
import fcntl
import hashlib
import os
import subprocess
import sys
from gettext import gettext as _
from pathlib import Path

import platformdirs
from click import ClickException, echo

EVERYWHERE = ("postgresql 18.6.*", "valkey-server 9.1.*", "ripgrep 15.*")
LINUX_ONLY = ("bubblewrap 0.11.*",)


def list_programs(platform: str = sys.platform) -> tuple[str, ...]:
    return EVERYWHERE + (LINUX_ONLY if platform == "linux" else ())


def find_prefix(specs: tuple[str, ...] = list_programs()) -> Path:
    cache = os.environ.get("AGENTROOM_CACHE_DIR") or platformdirs.user_cache_dir("agentroom")
    return Path(cache).resolve() / f"programs-{hashlib.sha256(repr(specs).encode()).hexdigest()[:8]}"


def are_fetched(specs: tuple[str, ...] = list_programs()) -> bool:
    return (find_prefix(specs) / "complete").exists()


def fetch_programs(specs: tuple[str, ...] = list_programs()) -> Path:
    prefix = find_prefix(specs)
    if are_fetched(specs):
        return prefix
    prefix.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not are_fetched(specs):
            echo(_("Fetching %s…") % ", ".join(spec.split()[0] for spec in specs), err=True)
            # In a process of its own: rattler's threads can crash Python as it exits, and `up` goes on to fork.
            command = [sys.executable, "-m", "agentroom.programs", str(prefix), *specs]
            result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
            if result.returncode:
                cause = result.stderr.strip().rpartition("\n")[2]
                raise ClickException(_("Could not fetch the programs from conda-forge: %s") % cause)
            (prefix / "complete").touch()
    return prefix


async def _install(prefix: Path, specs: tuple[str, ...]) -> None:
    import rattler  # Only a first start needs it.

    gateway = rattler.Gateway(cache_dir=prefix.parent / "index")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(Path(sys.argv[1]), tuple(sys.argv[2:])))
    os._exit(0)
