"""Drives Claude Code over its stream-json protocol."""

import asyncio
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from apps.runner import mcp_relay, room
from apps.runner.protocol import (
    CallRetried,
    Failure,
    Persona,
    Problem,
    PromptAccepted,
    TextWritten,
    ToolRequested,
    TurnEnded,
    clean_json,
)
from apps.runner.runtimes.base import Runtime
from apps.runner.turn import Turn

SETTINGS = {
    # Without this rule the CLI reads, searches and runs `ls` or `cat` without telling us.
    "permissions": {"ask": ["*"]},
    "disableAllHooks": True,
    "skipWebFetchPreflight": True,  # It would ask Anthropic about each host, which the sandbox cannot.
    "attribution": {"commit": "", "pr": ""},
}
FLAGS = (
    *("--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
    *("--permission-mode=default", "--permission-prompt-tool=stdio", f"--settings={json.dumps(SETTINGS)}"),
    # Nothing in the checkout or HOME may add hooks, servers or permissions.
    *("--setting-sources=", "--strict-mcp-config"),
)
ENVIRONMENT = {
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
    "CLAUDE_CODE_MAX_RETRIES": "3",
    "ENABLE_TOOL_SEARCH": "false",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # Each command starts in the workspace, so a relative path means what the policy takes it to mean.
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
}


def find_cli() -> Path:
    """The CLI that claude-agent-sdk bundles. The package itself is never imported: it weighs as much as the runner."""
    spec = find_spec("claude_agent_sdk")
    assert spec and spec.origin
    return Path(spec.origin).parent / "_bundled" / "claude"


class ClaudeCode(Runtime):
    async def start(self, token: str) -> None:
        sandbox, persona = self.sandbox, self.persona
        (sandbox.folders.given / "instructions.md").write_text(persona.instructions, encoding="utf-8")
        arguments = [
            *FLAGS,
            f"--model={persona.model}",
            f"--tools={','.join(persona.tools)}",
            f"--append-system-prompt-file={sandbox.given}/instructions.md",
            *([f"--mcp-config={json.dumps(_describe_servers(persona, sandbox.port))}"] if persona.team_tools else []),
            *([f"--resume={self.session}"] if self.session else []),
        ]
        env = {
            **ENVIRONMENT,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{sandbox.port}",
            "ANTHROPIC_API_KEY": token,
            "ROOM_TOKEN": token,
            "ANTHROPIC_DEFAULT_HAIKU_MODEL": persona.model,  # The CLI's side calls, too, use the turn's model.
        }
        await sandbox.start(find_cli(), arguments, env)
        # With a snapshot, a resumed session would keep the instructions that it began with.
        self._request(subtype="initialize", systemPromptSnapshot=False)

    def interrupt(self) -> None:
        self._request(subtype="interrupt")

    async def run(self, turn: Turn) -> TurnEnded:
        # `client_composed` keeps the text verbatim: `@/a/path` inlines no file and `/word` runs no command.
        self._send(type="user", message={"role": "user", "content": turn.order.prompt}, client_composed=True)
        # At `max_tokens` the CLI asks the model to go on, and then reports only the last part.
        accepted, last_text, beginning = False, "", ""
        requests: dict[str, asyncio.Task] = {}
        try:
            while True:
                match await self._receive():
                    case {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": str(text)}}}:
                        turn.emit(TextWritten(text=clean_json(text)))
                    case {"type": "stream_event", "event": {"content_block": {"type": "text"}}}:
                        turn.emit(TextWritten(text="", restart=not beginning))
                    case {"type": "stream_event", "event": {"delta": {"stop_reason": "max_tokens"}}}:
                        beginning, last_text = beginning + last_text, ""
                    case {"type": "stream_event", "event": {"delta": {"stop_reason": "tool_use"}}}:
                        beginning = ""
                    case {"type": "stream_event" | "assistant", "session_id": str(session)} as message if (
                        not accepted and not message.get("error")
                    ):
                        accepted, self.session = True, UUID(session)
                        turn.emit(PromptAccepted(session=self.session))
                    case {"type": "assistant", "message": {"content": [*_, {"type": "text", "text": str(text)}]}}:
                        last_text = text
                    case {"type": "system", "subtype": "api_retry"}:
                        turn.emit(CallRetried())
                    case {"type": "control_request", "request_id": str(key), "request": dict(request)}:
                        requests[key] = asyncio.create_task(self._serve(turn, key, request))
                    case {"type": "control_cancel_request", "request_id": str(key)} if key in requests:
                        requests.pop(key).cancel()
                    case {"type": "result"} as result:
                        return _read_result(result, beginning + (result.get("result") or last_text), turn)
        finally:
            for task in requests.values():
                task.cancel()

    async def _serve(self, turn: Turn, key: str, request: dict[str, Any]) -> None:
        if request["subtype"] != "can_use_tool":
            response = {"subtype": "error", "error": "Not supported."}
            self._send(type="control_response", response={**response, "request_id": key})
            return
        if request["tool_name"].startswith("mcp__room__"):  # Judged when it reaches the gateway.
            self._respond(key, behavior="allow", updatedInput=request["input"])
            return
        try:
            arguments = clean_json(request["input"])
        except ValueError as error:
            self._respond(key, behavior="deny", message=str(error))
            return
        question = ToolRequested(id=uuid4(), tool=request["tool_name"], input=arguments)
        answer = await turn.ask(question)
        if answer.allow:
            if (tool := request["tool_name"]).startswith("mcp__") or tool == "WebSearch":
                turn.grants.append((tool, {} if tool == "WebSearch" else arguments))
            self._respond(key, behavior="allow", updatedInput=arguments)  # What runs is exactly what was judged.
        else:
            self._respond(key, behavior="deny", message=answer.text)

    def _respond(self, key: str, **verdict: Any) -> None:
        self._send(type="control_response", response={"subtype": "success", "request_id": key, "response": verdict})

    def _request(self, **request: Any) -> None:
        self._send(type="control_request", request_id=uuid4().hex, request=request)

    def _send(self, **message: Any) -> None:
        if not self.sandbox.writer.is_closing():
            self.sandbox.writer.write(json.dumps(message).encode() + b"\n")

    async def _receive(self) -> Any:
        line = await self.sandbox.reader.readuntil()
        return json.loads(line) if line.startswith(b"{") else None


def _describe_servers(persona: Persona, port: int) -> dict[str, Any]:
    paths = {"room": room.PATH, **{each.name: mcp_relay.PREFIX + each.name for each in persona.mcp_servers}}
    common = {"type": "http", "headers": {"x-api-key": "${ROOM_TOKEN}"}}
    return {"mcpServers": {name: {**common, "url": f"http://127.0.0.1:{port}{path}"} for name, path in paths.items()}}


def _read_result(result: dict[str, Any], reply: str, turn: Turn) -> TurnEnded:
    # A failed model call still has the subtype "success".
    if result.get("subtype") == "success" and not result.get("is_error"):
        return TurnEnded(reply=clean_json(reply))
    if result.get("startup_failure_reason") == "resume_target_not_found":
        return TurnEnded(problem=Problem(failure=Failure.SESSION_MISSING))
    detail = clean_json(result.get("result") or "; ".join(result.get("errors", [])))[:300]
    return TurnEnded(problem=turn.call_problem or Problem(failure=Failure.CLI_ERROR, detail=detail))
