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


def build_command(program: str, config: HostConfig, folders: SeatFolders, cli: Path) -> list[str]:
    """The command up to and including the launcher, which takes its own arguments next."""
    python, python_folders = _launcher_python()
    read_only = {
        **{path: path for path in python_folders},
        cli: f"{OURS}/bin/{cli.name}",
        Path(__file__).with_name("launcher.py"): f"{OURS}/launcher.py",
        config.programs / "bin/rg": f"{OURS}/bin/rg",
        config.programs / "lib/libgcc_s.so.1": f"{OURS}/lib/libgcc_s.so.1",
        folders.given: GIVEN,
    }
    for name, content in OWN_SETTINGS.items():
        (folders.root / name).write_text(content)
        read_only[folders.root / name] = f"/etc/{name}"
    command = [program, *NAMESPACES, *_system_mounts(config.temporary_mb)]
    for source, target in read_only.items():
        command += ["--ro-bind", str(source), str(target)]
    for path in config.hidden:
        if any(path.is_relative_to(visible) for visible in (*map(Path, SYSTEM_FOLDERS), *python_folders)):
            command += ["--tmpfs", str(path), "--remount-ro", str(path)]
    command += ["--bind", str(folders.home), HOME, "--bind", str(folders.workspace), WORKSPACE]
    return [*command, "--remount-ro", "/", "--chdir", WORKSPACE, str(python), "-I", "-S", f"{OURS}/launcher.py"]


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
