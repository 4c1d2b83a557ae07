"""Follows symbolic links the way a process in the sandbox would."""

from pathlib import Path, PurePosixPath

MAX_LINKS = 40
NOWHERE = "/nonexistent"


def resolve_path(path: str, *, workspace: str, on_host: Path) -> str:
    """`path` with `..` and the workspace's links followed. `workspace` is where the sandbox sees `on_host`.

    Links outside the workspace are not ours to see, so a path that leaves it is returned as it stands from there.
    """
    root = PurePosixPath(workspace)
    here, ahead, links = PurePosixPath("/"), list(reversed((root / path).parts[1:])), 0
    while ahead:
        part = ahead.pop()
        here = here.parent if part == ".." else here / part
        if not here.is_relative_to(root):
            if root.is_relative_to(here):
                continue
            return str(here.joinpath(*reversed(ahead)))
        try:
            target = PurePosixPath((on_host / here.relative_to(root)).readlink())
        except (OSError, ValueError):
            continue
        if (links := links + 1) > MAX_LINKS:
            return NOWHERE
        ahead += reversed((here.parent / target).parts[1:])
        here = PurePosixPath("/")
    return str(here)
