"""Judges the body of a model request. A worker's shell can send one too, so none is taken on trust."""

import json
from typing import Any

from apps.runner.protocol import Persona


class Refused(Exception):
    pass


def screen_request(body: bytes, persona: Persona) -> None:
    """Raises `Refused` for another model, or for anything that makes the provider reach out on the worker's behalf."""
    try:
        request = json.loads(body, object_pairs_hook=_screen_object)
    except (ValueError, RecursionError):
        raise Refused("The request is not JSON.") from None
    if not isinstance(request, dict) or request.get("model") != persona.model:
        raise Refused(f"This turn may use only the model {persona.model}.")
    for feature in ("mcp_servers", "container", "fallbacks"):
        if request.get(feature):
            raise Refused(f"This turn may not use {feature}.")
    tools = request.get("tools") or []
    if not isinstance(tools, list) or not all(map(_runs_in_sandbox, tools)):
        raise Refused("This turn may not use tools that run at the provider.")


def _runs_in_sandbox(tool: object) -> bool:
    return isinstance(tool, dict) and tool.get("type") in (None, "custom")


def _screen_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):  # The provider might read the other one.
        raise Refused("The request repeats a key.")
    match found:
        case {"type": "image" | "document", "source": {"type": "url" | "file"}}:
            raise Refused("This turn may not have the provider fetch a file.")
    return found
