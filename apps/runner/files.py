"""Moves files into and out of a seat's folders. Nothing that a worker can write is trusted to be what it seems."""

import os
import stat
from contextlib import ExitStack
from pathlib import PurePosixPath

from apps.runner.config import SeatFolders
from apps.runner.protocol import MAX_FILE_BYTES


class Unreadable(Exception):
    pass


def give_file(folders: SeatFolders, name: str, content: bytes) -> None:
    """The worker can read it, and not change it."""
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{name} is not a relative path.")
    folders.create()
    target = folders.given / "files" / path
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(content)


def take_file(folders: SeatFolders, path: PurePosixPath, workspace: str) -> bytes:
    """`path` is as the sandbox sees it, with its links followed. One that has turned up since is refused."""
    if not path.is_relative_to(workspace) or ".." in path.parts:
        raise Unreadable("It is outside the working directory.")
    with ExitStack() as stack:
        try:
            descriptor = os.open(folders.workspace, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            for part in path.relative_to(workspace).parts:
                descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                stack.callback(os.close, descriptor)
        except (OSError, ValueError):
            raise Unreadable("There is no such file.") from None
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise Unreadable("It is not a plain file.")
        with open(descriptor, "rb", closefd=False) as file:
            content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable("It is larger than 25 MB.")
    return content
