"""A stand-in model for people with no key. It follows a fixed script, and says so."""

import asyncio
import json
import re
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

from aiohttp import web

from apps.runner.scripted_demo import choose_demo_line

Block = dict[str, Any]
LABEL = "*Scripted model: this reply follows a fixed script. No AI wrote it.*"
INTRODUCTION = """\
Hello! The real Claude Code CLI is running me, so you can try the whole way of a message. Say:

- **write a file**, and I ask for your approval first
- **list your files**, which needs no approval
- **run** and a command in backticks, such as run `uname -a`

For real work, add a model account with an API key and choose it on my page."""


def choose_block(request: dict[str, Any]) -> Block:
    """What the script says next: a text or a tool call."""
    content = next(message["content"] for message in reversed(request["messages"]) if message["role"] == "user")
    if line := choose_demo_line(*_read_turn(request)):
        return (
            _use(line[0], **line[1])
            if line[0]
            else {"type": "text", "text": line[1]}
            if line[1] == "[NOOP]"
            else _say(line[1])
        )
    last = {"type": "text", "text": content} if isinstance(content, str) else content[-1]
    if last["type"] == "tool_result":
        outcome = "That did not go through" if last.get("is_error") else "Done. The tool answered"
        output = str(last.get("content", ""))[:2000].replace("```", "'''")
        return _say(f"{outcome}:\n\n```\n{output}\n```")
    asked = last.get("text", "").rpartition("<message ")[2]
    if request.get("tools"):
        if command := re.search(r"\brun\s+`([^`]+)`", asked, re.IGNORECASE):
            return _use("Bash", command=command[1])
        if re.search(r"\b(write|create)\b.*\bfile\b", asked, re.IGNORECASE):
            return _use("Write", file_path="hello.md", content="# Hello\n\nWritten by a worker, with your approval.\n")
        if re.search(r"\blist\b.*\bfiles\b", asked, re.IGNORECASE):
            return _use("Glob", pattern="*")
    return _say(INTRODUCTION)


def _read_turn(request: dict[str, Any]) -> tuple[str, str, list[str]]:
    """The worker's handle, its latest prompt, and what tools have answered since."""
    handle = re.search(r"# You are [^(]*\(@([\w-]+)\)", json.dumps(request.get("system", "")))
    prompt, results = "", list[str]()
    for content in (message["content"] for message in request["messages"] if message["role"] == "user"):
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                results.append(str(block.get("content", "")))
            elif "<message " in block.get("text", ""):
                prompt, results = block["text"], []
    return handle[1] if handle else "", prompt, results


def _say(text: str) -> Block:
    return {"type": "text", "text": f"{text}\n\n{LABEL}"}


def _use(tool: str, **arguments: Any) -> Block:
    return {"type": "tool_use", "name": tool, "input": arguments}


def build_message(model: str, blocks: list[Block], usage: dict[str, int]) -> dict[str, Any]:
    calls = [block for block in blocks if block["type"] == "tool_use"]
    content = [{**block, "id": f"toolu_{uuid4().hex}"} if block in calls else block for block in blocks]
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    return {**message, "content": content, "stop_reason": "tool_use" if calls else "end_turn", "usage": usage}


def stream_message(message: dict[str, Any]) -> Iterator[bytes]:
    """A finished message as the Messages API's server-sent events, with one delta per word."""

    def event(kind: str, **fields: Any) -> bytes:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()

    opening: Block = {**message, "content": [], "stop_reason": None, "usage": {**message["usage"], "output_tokens": 1}}
    yield event("message_start", message=opening)
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty: Block = {"text": ""}
            deltas = [{"type": "text_delta", "text": word} for word in re.findall(r"\S+\s*|\s+", block["text"])]
        else:
            empty = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        yield event("content_block_start", index=index, content_block=block | empty)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    written = {"output_tokens": message["usage"]["output_tokens"]}
    yield event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage=written)
    yield event("message_stop")


async def _answer(request: web.BaseRequest) -> web.StreamResponse:
    raw = await request.content.read()
    body = json.loads(raw)
    block = choose_block(body)
    usage = {"input_tokens": len(raw) // 4, "output_tokens": len(json.dumps(block)) // 4}
    if request.path.endswith("/count_tokens"):
        return web.json_response({"input_tokens": usage["input_tokens"]})
    message = build_message(body["model"], [block], usage)
    if not body.get("stream"):
        return web.json_response(message)
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        for event in stream_message(message):
            await response.write(event)
            await asyncio.sleep(0.01)
    return response


@asynccontextmanager
async def serve_scripted_model() -> AsyncIterator[str]:
    """Serves on a loopback port, and gives its URL."""
    listener = socket.create_server(("127.0.0.1", 0))
    server = await asyncio.get_running_loop().create_server(web.Server(_answer, access_log=None), sock=listener)
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.close()
