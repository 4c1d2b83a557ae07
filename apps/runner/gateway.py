"""A sandbox's only way out. It serves one seat, and only while that seat has a turn."""

import asyncio
import hmac
import secrets
from functools import partial

from aiohttp import web

from apps.runner import mcp_relay, room
from apps.runner.limits import check_temporary_space
from apps.runner.protocol import Failure, Forward, Problem
from apps.runner.proxy import serve_proxy
from apps.runner.relay import MESSAGES, Relay, refuse
from apps.runner.sandbox import Sandbox
from apps.runner.screening import Refused, screen_request
from apps.runner.turn import Turn

MAX_BODY_BYTES = 32 * 2**20  # The Messages API's own limit.
MAX_OPEN_REQUESTS = 16


class Gateway:
    def __init__(self, relay: Relay, sandbox: Sandbox) -> None:
        self.relay, self.sandbox = relay, sandbox
        self.turn: Turn | None = None
        # The CLI's stand-in for a key. In a sandbox the socket identifies the seat; outside one, this does.
        self.token = f"agentroom-{secrets.token_hex(16)}"
        self._servers: list[asyncio.Server] = []
        self._open_requests = 0

    async def start(self) -> None:
        handler = web.Server(self._admit, auto_decompress=False, access_log=None)
        self._servers.append(await asyncio.get_running_loop().create_server(handler, sock=self.sandbox.listener))
        if listener := self.sandbox.proxy_listener:
            self._servers.append(
                await asyncio.start_server(lambda *stream: serve_proxy(self.turn, *stream), sock=listener)
            )

        for forward, listener in zip(self.sandbox.surroundings.forwards, self.sandbox.forward_listeners, strict=False):
            self._servers.append(await asyncio.start_server(partial(self._forward, forward), sock=listener))

    async def _forward(self, forward: Forward, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await serve_proxy(self.turn, reader, writer, forward)

    def close(self) -> None:
        """Model calls under way go on, so that they are metered."""
        for server in self._servers:
            server.close()

    async def _admit(self, request: web.BaseRequest) -> web.StreamResponse:
        turn, offered = self.turn, request.headers.get("x-api-key", "").encode(errors="replace")
        if turn is None or turn.over.done():
            return refuse("This seat has no turn.")
        if not (self.sandbox.isolated or hmac.compare_digest(offered, self.token.encode())):
            return refuse("Wrong gateway token.", 403)
        if request.method != "POST":
            return refuse("The gateway takes only POST.", 405)
        limit = MAX_BODY_BYTES if request.path.startswith(MESSAGES) else room.MAX_BODY_BYTES
        if request.content_length is None or request.content_length > limit:
            return refuse(f"A request must state its length, which here is at most {limit // 2**20} MB.", 413)
        if self._open_requests >= MAX_OPEN_REQUESTS:
            return refuse("Too many requests at once.", 429)
        self._open_requests += 1
        try:
            return await self._route(turn, request, await request.content.read())
        finally:
            self._open_requests -= 1

    async def _route(self, turn: Turn, request: web.BaseRequest, body: bytes) -> web.StreamResponse:
        if request.path == room.PATH:
            return await room.serve_room(turn, body)
        for server in turn.order.persona.mcp_servers:
            if request.path == mcp_relay.PREFIX + server.name:
                return await mcp_relay.relay_mcp(turn, server, request, body)
        if request.path not in (MESSAGES, f"{MESSAGES}/count_tokens"):
            return refuse("The gateway does not serve this path.", 404)
        if excess := check_temporary_space(self.sandbox):  # A quick command can fill it between two looks.
            turn.end(excess)
            return refuse("The sandbox's temporary space is full.")
        task = asyncio.create_task(self._call_model(turn, request, body))
        turn.calls.add(task)
        task.add_done_callback(turn.calls.discard)
        return await task

    async def _call_model(self, turn: Turn, request: web.BaseRequest, body: bytes) -> web.StreamResponse:
        try:
            searches = screen_request(body, turn.order.persona)
            if searches and not turn.use_grant("WebSearch", {}):
                raise Refused("Each web search must be allowed first.")
        except Refused as refusal:
            turn.call_problem = Problem(failure=Failure.CALL_REFUSED, detail=str(refusal))
            return refuse(str(refusal))
        relay = self.relay.call_model if request.path == MESSAGES else self.relay.count_tokens
        response = await relay(turn, request, body)
        if searches and response.status != 200:  # Nothing was searched, and the CLI will try again.
            turn.grants.append(("WebSearch", {}))
        return response
