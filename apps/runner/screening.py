"""Judges the body of a model request. A worker's shell can send one too, so none is taken on trust."""

import json
from typing import Any

from apps.runner.protocol import Persona


class Refused(Exception):
    pass


def screen_request(body: bytes, persona: Persona) -> bool:
    """Whether it asks for a web search. Raises `Refused` for another model, or if the provider would do more."""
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
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise Refused("The request's tools are malformed.")
    remote = [str(tool["type"]) for tool in tools if tool.get("type") not in (None, "custom")]
    if remote and not ("WebSearch" in persona.tools and all(kind.startswith("web_search_") for kind in remote)):
        raise Refused("This turn may not use tools that run at the provider.")
    return bool(remote)


def _screen_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):  # The provider might read the other one.
        raise Refused("The request repeats a key.")
    match found:
        case {"type": "image" | "document", "source": {"type": "url" | "file"}}:
            raise Refused("This turn may not have the provider fetch a file.")
    return found
