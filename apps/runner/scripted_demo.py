"""The scripted model's lines for the demo. The tools that it calls really run, and it reports what they said."""

import re
from typing import Any

TEST = "python3 -B -m unittest"
FIX = {"old_string": "cents * percent // 100", "new_string": "cents - cents * percent // 100"}
# A tool's name and input, or None and a text.
Line = tuple[str | None, Any]


def choose_demo_line(handle: str, prompt: str, results: list[str]) -> Line | None:
    """`results` are those of the tools that this turn has called so far. None if this is not the demo."""
    lines = _list_lines(handle, prompt, results) if "prices.py" in prompt else []
    return lines[len(results)] if len(results) < len(lines) else None


def _list_lines(handle: str, prompt: str, results: list[str]) -> list[Line]:
    asked = prompt.rpartition("</earlier>")[2]
    passed = "pass" if any(re.search(r"^OK\b", each, re.MULTILINE) for each in results) else "do NOT pass"
    if handle == "lead" and "finished task #2" in asked:
        verdict = asked.rpartition("”.")[2].partition("</message>")[0].strip()
        return [
            (
                None,
                f"The fix for `prices.py` is on the branch `dev/task-1`, under Changes. The reviewer says: {verdict}",
            )
        ]
    if handle == "lead" and "finished task" in asked:
        return [(None, "[NOOP]")]
    if handle == "lead" and "fails" in asked:
        review = {"title": "Review the fix of prices.py", "assignee": "reviewer", "depends_on": [1]}
        return [
            ("mcp__room__create_task", {"title": "Fix the failing test of prices.py", "assignee": "dev"}),
            ("mcp__room__create_task", review),
            (None, "The developer fixes it, and then the reviewer checks the branch."),
        ]
    if handle == "dev" and "Task #1" in asked:
        result = f"`discount` returned the reduction, not the reduced price. I changed that, and the tests {passed}."
        return [
            ("Read", {"file_path": "prices.py"}),
            ("Edit", {"file_path": "prices.py", **FIX}),
            ("Bash", {"command": TEST}),
            ("Bash", {"command": "git commit -am 'Return the reduced price'"}),
            ("mcp__room__complete_task", {"id": 1, "result": result}),
            (None, "[NOOP]"),
        ]
    if handle == "reviewer" and "Task #2" in asked:
        return [
            ("mcp__room__start_branch", {"source": "dev/task-1"}),
            ("Bash", {"command": f"git diff origin/main && {TEST}"}),
            ("mcp__room__complete_task", {"id": 2, "result": f"I ran the tests on `dev/task-1`, and they {passed}."}),
            (None, "[NOOP]"),
        ]
    return []
