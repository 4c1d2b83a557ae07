"""Passes a sandbox's MCP requests to a worker's further servers, with the credential that the worker never holds."""

import json
import re
from contextlib import suppress
from typing import Any
from uuid import uuid4

import aiohttp
from aiohttp import web

from apps.runner.guarded_client import open_guarded_client
from apps.runner.outbound import Barred
from apps.runner.protocol import McpEndpoint, ServerFailed, ToolRequested, clean_json
from apps.runner.room import NO_SUCH_METHOD, PARSE_ERROR, answer_error
from apps.runner.turn import Turn

PREFIX = "/mcp/"
MAX_REPLY_BYTES = 16 * 2**20
# Resources, prompts and the rest would reach the server with no policy to judge them.
FREE_METHODS = re.compile(r"initialize|ping|tools/list|notifications/(initialized|cancelled)")


async def relay_mcp(turn: Turn, server: McpEndpoint, request: web.BaseRequest, body: bytes) -> web.Response:
    try:
        message = clean_json(json.loads(body))
    except (ValueError, RecursionError):
        return answer_error(None, PARSE_ERROR, "The body is not JSON, or is nested too deeply.")
    match message:
        case {"method": "tools/call", "id": key, "params": {"name": str(name)} as params} if isinstance(
            arguments := params.get("arguments") or {}, dict
        ):
            if refusal := await _judge(turn, f"mcp__{server.name}__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}", arguments):
                result = {"content": [{"type": "text", "text": refusal}], "isError": True}
                return web.json_response({"jsonrpc": "2.0", "id": key, "result": result})
            # Only what was judged goes on.
            message = {
                "jsonrpc": "2.0",
                "id": key,
                "method": "tools/call",
                "params": {"name": name, "arguments": arguments},
            }
        case {"method": str(method)} if FREE_METHODS.fullmatch(method):
            pass
        case _:
            key = message.get("id") if isinstance(message, dict) else None
            return answer_error(key, NO_SUCH_METHOD, "The gateway passes on only tools.")
    try:
        return await _forward(turn, server, request, message)
    except (Barred, aiohttp.ClientError, TimeoutError) as error:
        _report(turn, server, str(error) if isinstance(error, Barred) else "It does not answer.")
        return web.Response(status=502)


async def _judge(turn: Turn, tool: str, arguments: dict[str, Any]) -> str:
    """Why not, if not. The CLI has asked already; the worker's shell has not."""
    if turn.use_grant(tool, arguments):
        return ""
    answer = await turn.ask(ToolRequested(id=uuid4(), tool=tool, input=arguments))
    return "" if answer.allow else answer.text


async def _forward(turn: Turn, server: McpEndpoint, request: web.BaseRequest, message: dict[str, Any]) -> web.Response:
    headers = {
        name: request.headers[name] for name in ("Mcp-Session-Id", "Mcp-Protocol-Version") if name in request.headers
    }
    headers |= {
        "Accept": "application/json, text/event-stream",
        **({server.header: server.secret} if server.secret else {}),
    }
    async with (
        await open_guarded_client(server.url, may_be_private=server.may_be_private, seconds=600) as client,
        client.post(server.url, json=message, headers=headers, allow_redirects=False) as reply,
    ):
        content, checked = bytearray(), 0
        async for chunk in reply.content.iter_any():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise Barred("Its reply is larger than 16 MB.")
            if reply.content_type == "text/event-stream" and content.endswith((b"\n\n", b"\r\n\r\n")):
                if _holds_answer(content[checked:], message.get("id")):  # The server need not close the stream.
                    break
                checked = len(content)
    session_expired = reply.status == 404 and "Mcp-Session-Id" in headers  # The CLI then starts another.
    if reply.status >= 300 and not session_expired:
        _report(turn, server, f"It answered HTTP {reply.status}.")
        return web.Response(status=502)
    for secret in server.secret.split()[-1:]:  # Without a scheme such as "Bearer".
        content = bytearray(re.sub(_spell_secret(secret), b"[secret]", content))
    kept = {name: reply.headers[name] for name in ("Content-Type", "Mcp-Session-Id") if name in reply.headers}
    return web.Response(status=reply.status, body=bytes(content), headers=kept)


def _holds_answer(events: bytes | bytearray, key: object) -> bool:
    for event in re.split(rb"\r?\n\r?\n", events):
        data = b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:"))
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(data), dict) and message.get("id") == key and "method" not in message:
                return True
    return False


def _spell_secret(secret: str) -> bytes:
    """A pattern for it as any JSON encoder could write it."""
    forms = (each if each.isalnum() else rf"(?:\\?{re.escape(each)}|\\u(?i:{ord(each):04x}))" for each in secret)
    return "".join(forms).encode()


def _report(turn: Turn, server: McpEndpoint, detail: str) -> None:
    if server.name not in turn.failed_servers:
        turn.failed_servers.add(server.name)
        turn.emit(ServerFailed(server=server.name, detail=detail))
