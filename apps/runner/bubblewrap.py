"""Finds a bubblewrap that works here, and says what a sandbox may see."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from apps.runner.config import HostConfig, SeatFolders

WORKSPACE = "/workspace"
HOME = "/home/worker"
GIVEN = "/given"
ORIGIN, TEAM = "/repository/origin.git", "/repository/team.git"
# A project and a channel, whose repositories a seat may read.
Repository = tuple[int, int] | None
OURS = "/opt/agentroom"
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
SYSTEM_SETTINGS = ("ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "alternatives", "ld.so.cache")
OWN_SETTINGS = {
    "passwd": f"worker:x:1000:1000::{HOME}:/bin/bash\n",
    "group": "worker:x:1000:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}
NAMESPACES = (
    *("--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--die-with-parent", "--new-session"),
)


@dataclass(frozen=True)
class Bubblewrap:
    """Either the program, or why there is none."""

    program: str = ""
    problem: str = ""


def find_bubblewrap(programs: Path) -> Bubblewrap:
    if sys.platform != "linux":
        return Bubblewrap(problem="bubblewrap exists only on Linux")
    problem = "bubblewrap is not installed"
    # The one on PATH comes first: AppArmor may allow user namespaces to it alone.
    for program in filter(None, (shutil.which("bwrap"), shutil.which("bwrap", path=programs / "bin"))):
        command = [program, *NAMESPACES, *_system_mounts(temporary_mb=1), "/bin/sh", "-c", ":"]
        trial = subprocess.run(command, env={}, capture_output=True, text=True, errors="replace")
        if trial.returncode == 0:
            return Bubblewrap(program=program)
        problem = trial.stderr.strip() or f"bubblewrap exited with status {trial.returncode}"
    return Bubblewrap(problem=problem)


def list_mounts(
    config: HostConfig, folders: SeatFolders, repository: Repository, *, writable: bool = True
) -> list[str]:
    """All that a seat sees, whatever runs there."""
    read_only = {**{path: str(path) for path in (*config.toolchains, *_launcher_python()[1])}, folders.given: GIVEN}
    shared = [*map(Path, SYSTEM_FOLDERS), *read_only]
    if repository:
        read_only |= {config.origin(repository[0]): ORIGIN, config.team(*repository): TEAM}
    for name, content in OWN_SETTINGS.items():
        if not (folders.root / name).exists():
            (folders.root / name).write_text(content)
        read_only[folders.root / name] = f"/etc/{name}"
    mounts = _system_mounts(config.temporary_mb)
    for source, target in read_only.items():
        mounts += ["--ro-bind", str(source), target]
    for path in config.hidden:
        if any(path.is_relative_to(visible) for visible in shared):
            mounts += ["--tmpfs", str(path), "--remount-ro", str(path)]
    own = ["--bind", str(folders.home), HOME, "--bind" if writable else "--ro-bind", str(folders.workspace), WORKSPACE]
    return [*mounts, *own, "--chdir", WORKSPACE]


def describe_view(
    config: HostConfig, folders: SeatFolders, repository: tuple[int, int], *, isolated: bool
) -> dict[str, str]:
    """Where a git step finds each folder, as its environment."""
    names = ("WORKSPACE", "HOME", "GIVEN", "HOLDING", "ORIGIN", "TEAM")
    on_host = (
        folders.workspace,
        folders.home,
        folders.given,
        folders.holding,
        config.origin(repository[0]),
        config.team(*repository),
    )
    view = dict(
        zip(names, (WORKSPACE, HOME, GIVEN, "/holding", ORIGIN, TEAM) if isolated else map(str, on_host), strict=True)
    )
    return {**view, "GIT_CONFIG_SYSTEM": f"{view['GIVEN']}/gitconfig"}


def build_command(
    program: str, config: HostConfig, folders: SeatFolders, repository: Repository, cli: Path
) -> list[str]:
    """The command up to and including the launcher, which takes its own arguments next."""
    ours = {
        cli: f"bin/{cli.name}",
        Path(__file__).with_name("launcher.py"): "launcher.py",
        config.programs / "bin/rg": "bin/rg",
        config.programs / "lib/libgcc_s.so.1": "lib/libgcc_s.so.1",
    }
    command = [program, *NAMESPACES, *list_mounts(config, folders, repository)]
    for source, target in ours.items():
        command += ["--ro-bind", str(source), f"{OURS}/{target}"]
    return [*command, "--remount-ro", "/", str(_launcher_python()[0]), "-I", "-S", f"{OURS}/launcher.py"]


def _system_mounts(temporary_mb: int) -> list[str]:
    """All that can be written here lives in memory, so each part has a size."""
    capped = ("--size", str(temporary_mb * 2**20), "--tmpfs")
    mounts = ["--proc", "/proc", "--dev", "/dev", *capped, "/dev/shm", "--remount-ro", "/dev", *capped, "/tmp"]
    for folder in map(Path, SYSTEM_FOLDERS):
        if folder.is_symlink():
            mounts += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.exists():
            mounts += ["--ro-bind", str(folder), str(folder)]
    for name in SYSTEM_SETTINGS:
        mounts += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
    return mounts


def _launcher_python() -> tuple[Path, list[Path]]:
    """The system's Python if there is one, since ours may live in the user's home; and what to mount for it."""
    system = Path("/usr/bin/python3").resolve()
    if system.exists() and system.is_relative_to("/usr"):
        return system, []
    ours = Path(sys.executable).resolve()
    return ours, [ours, Path(sys.base_prefix).resolve() / "lib"]
