"""A diff, split into files for reading."""

import re
from dataclasses import dataclass

from django.utils.safestring import SafeString

from apps.core.markdown import show_code
from apps.runner.git.store import MAX_DIFF_BYTES


@dataclass(frozen=True)
class FileDiff:
    title: str
    added: int
    removed: int
    html: SafeString


def split_diff(text: str) -> dict[str, object]:
    files = []
    for part in re.split(r"^diff --git ", text, flags=re.MULTILINE)[1:]:
        names, _, rest = part.partition("\n")
        head, at, hunks = rest.partition("\n@@")
        notes = [line for line in head.split("\n") if line and not line.startswith(("index ", "--- ", "+++ "))]
        same = re.fullmatch(r"a/(.+) b/\1", names)
        body = "\n".join([*notes, at[1:] + hunks]).strip("\n")
        files.append(
            FileDiff(same[1] if same else names, hunks.count("\n+"), hunks.count("\n-"), show_code(body, "diff"))
        )
    return {"files": files, "is_cut": len(text.encode()) > MAX_DIFF_BYTES}
