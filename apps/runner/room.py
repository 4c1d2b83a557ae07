"""The `room` MCP server: stateless Streamable HTTP with JSON replies. The server that owns the turn does the work."""

import json
from typing import Any
from uuid import uuid4

from aiohttp import web

from apps.runner.protocol import TeamToolCalled, clean_json
from apps.runner.turn import Turn

PATH = "/room"
MAX_BODY_BYTES = 2**20
VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD = -32700, -32600, -32601


async def serve_room(turn: Turn, body: bytes) -> web.Response:
    try:
        message = clean_json(json.loads(body))
    except (ValueError, RecursionError):
        return answer_error(None, PARSE_ERROR, "The body is not JSON, or is nested too deeply.")
    match message:
        case {"id": key, "method": str(method)}:
            result = await _carry_out(turn, method, message.get("params"))
            if result is None:
                return answer_error(key, NO_SUCH_METHOD, f"Cannot serve {method}.")
            return web.json_response({"jsonrpc": "2.0", "id": key, "result": result})
        case {"method": str()}:
            return web.Response(status=202)
    return answer_error(None, INVALID_REQUEST, "Send one JSON-RPC request.")


async def _carry_out(turn: Turn, method: str, params: Any) -> dict[str, Any] | None:
    match method, params:
        case "initialize", {"protocolVersion": asked}:
            version = asked if asked in VERSIONS else VERSIONS[0]
            about = {"name": "room", "version": "1"}
            return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
        case "ping", _:
            return {}
        case "tools/list", _:
            tools = turn.order.persona.team_tools
            return {
                "tools": [{"name": t.name, "description": t.description, "inputSchema": t.arguments} for t in tools]
            }
        case "tools/call", {"name": str(name)} if isinstance(arguments := params.get("arguments") or {}, dict):
            answer = await turn.ask(TeamToolCalled(id=uuid4(), tool=name, input=arguments))
            return {"content": [{"type": "text", "text": answer.text}], "isError": not answer.allow}
    return None


def answer_error(key: object, code: int, message: str) -> web.Response:
    body = {"jsonrpc": "2.0", "id": key, "error": {"code": code, "message": message}}
    return web.json_response(body, status=400 if key is None else 200)
