"""Fetches the servers and tools that we run, from conda-forge into the user's cache."""

import asyncio
import fcntl
import hashlib
import os
import sys
from gettext import gettext as _
from pathlib import Path

import platformdirs
from click import ClickException, echo

EVERYWHERE = ("postgresql 18.6.*", "valkey-server 9.1.*", "ripgrep 15.*")
LINUX_ONLY = ("bubblewrap 0.11.*",)


def list_programs(platform: str = sys.platform) -> tuple[str, ...]:
    return EVERYWHERE + (LINUX_ONLY if platform == "linux" else ())


def find_prefix() -> Path:
    cache = os.environ.get("AGENTROOM_CACHE_DIR") or platformdirs.user_cache_dir("agentroom")
    return Path(cache).resolve() / f"programs-{hashlib.sha256(repr(list_programs()).encode()).hexdigest()[:8]}"


def are_fetched() -> bool:
    return (find_prefix() / "complete").exists()


def fetch_programs() -> Path:
    prefix = find_prefix()
    if are_fetched():
        return prefix
    prefix.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not are_fetched():
            echo(_("Fetching %s…") % ", ".join(spec.split()[0] for spec in list_programs()), err=True)
            try:
                asyncio.run(_install(prefix))
            except Exception as error:  # rattler's exceptions share no base class.
                raise ClickException(_("Could not fetch the programs from conda-forge: %s") % error) from None
            (prefix / "complete").touch()
    return prefix


async def _install(prefix: Path) -> None:
    import rattler  # Only a first start needs it.

    gateway = rattler.Gateway(cache_dir=prefix.parent / "index")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], list_programs(), gateway=gateway, virtual_packages=machine)
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)
