"""The one pure decision: may this tool call run?"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath
from posixpath import normpath
from typing import Any

from apps.runner.protocol import GIVEN_FILES


class Verdict(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


@dataclass(frozen=True)
class Policy:
    edits_freely: bool
    workspace: str
    # Follows the links in a path, as the sandbox would.
    resolve: Callable[[str], str]

    def judge(self, tool: str, arguments: dict[str, Any]) -> Verdict:
        match tool, arguments:
            case "Read", {"file_path": str(path)}:
                inside = self._is_inside(path) or (normpath(path) == path and path.startswith(f"{GIVEN_FILES}/"))
            case "Grep", _:
                inside = self._is_inside(arguments.get("path") or ".")
            case "Glob", {"pattern": str(pattern)}:
                escapes = ".." in pattern or pattern.startswith(("/", "~", "{"))
                inside = not escapes and self._is_inside(arguments.get("path") or ".")
            case "Write" | "Edit", {"file_path": str(path)}:
                inside = self.edits_freely and self._is_inside(path)
            case _:
                inside = False
        return Verdict.ALLOW if inside else Verdict.ASK

    def _is_inside(self, path: object) -> bool:
        if not isinstance(path, str) or path != path.strip() or path.startswith("~"):  # The CLI rewrites these.
            return False
        return PurePosixPath(self.resolve(path)).is_relative_to(self.workspace)
