"""A tool call as people read it."""

import difflib
import hashlib
import json
from typing import Any

from django.utils.safestring import SafeString

from apps.core.markdown import show_code
from apps.core.text import shorten
from apps.runner.bubblewrap import WORKSPACE

SUBJECTS = ("command", "pattern", "file_path", "url", "address", "query", "title", "question", "text")


def digest_call(tool: str, arguments: dict[str, Any]) -> str:
    """What an approval is bound to. A command's description changes nothing of what it does."""
    exact = {name: value for name, value in arguments.items() if (tool, name) != ("Bash", "description")}
    return hashlib.sha256(json.dumps([tool, exact], sort_keys=True).encode()).hexdigest()


def summarise_call(arguments: dict[str, Any]) -> str:
    subject = next((name for name in SUBJECTS if isinstance(arguments.get(name), str)), None)
    text = arguments[subject] if subject else json.dumps(arguments, ensure_ascii=False)
    return shorten(text.removeprefix(f"{WORKSPACE}/") if subject == "file_path" else text, 200)


def render_call(tool: str, arguments: dict[str, Any]) -> SafeString:
    """All of the input, never cut: whoever approves must see what will run."""
    return show_code(*_lay_out(tool, arguments))


def _lay_out(tool: str, arguments: dict[str, Any]) -> tuple[str, str]:
    match tool, arguments:
        case "Bash", {"command": str(command)}:
            return command, "bash"
        case "Network", {"address": str(address)}:
            return address, ""
        case "Write", {"file_path": str(path), "content": str(content)}:
            return "\n".join([f"+++ {path}", *(f"+{line}" for line in content.removesuffix("\n").split("\n"))]), "diff"
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            target = f"{path} (replace_all)" if arguments.get("replace_all") else path
            return "\n".join(difflib.unified_diff(old.split("\n"), new.split("\n"), path, target, lineterm="")), "diff"
    return json.dumps(arguments, indent=2, ensure_ascii=False), "json"
