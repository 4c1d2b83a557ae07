"""A sandbox's only way out. It serves one seat, and only while that seat has a turn."""

import asyncio
import hmac
import secrets
import socket

from aiohttp import web

from apps.runner import room
from apps.runner.protocol import Failure, Problem
from apps.runner.relay import MESSAGES, Relay, refuse
from apps.runner.screening import Refused, screen_request
from apps.runner.turn import Turn

MAX_BODY_BYTES = 32 * 2**20  # The Messages API's own limit.
MAX_OPEN_CALLS = 8


class Gateway:
    def __init__(self, relay: Relay, *, isolated: bool) -> None:
        self.relay, self.isolated = relay, isolated
        self.turn: Turn | None = None
        # The CLI's stand-in for a key. In a sandbox the socket identifies the seat; outside one, this does.
        self.token = f"agentroom-{secrets.token_hex(16)}"

    async def start(self, listener: socket.socket) -> None:
        handler = web.Server(self._handle, auto_decompress=False, access_log=None)
        self._server = await asyncio.get_running_loop().create_server(handler, sock=listener)

    def close(self) -> None:
        """Calls under way go on, so that they are metered."""
        self._server.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        turn = self.turn
        if turn is None or turn.over.done():
            return refuse("This seat has no turn.")
        if not (
            self.isolated or hmac.compare_digest(request.headers.get("x-api-key", "").encode(), self.token.encode())
        ):
            return refuse("Wrong gateway token.", 403)
        if request.path == room.PATH:
            if request.method != "POST":
                return web.Response(status=405)
            if request.content_length is None or request.content_length > room.MAX_BODY_BYTES:
                return refuse("A request must state its length, which is at most 1 MB.", 413)
            return await room.serve_room(turn, await request.content.read())
        if request.method != "POST" or request.path not in (MESSAGES, f"{MESSAGES}/count_tokens"):
            return refuse("The gateway does not serve this path.", 404)
        if request.content_length is None or request.content_length > MAX_BODY_BYTES:
            return refuse("A request must state its length, which is at most 32 MB.", 413)
        if len(turn.calls) >= MAX_OPEN_CALLS:
            return refuse("Too many model calls at once.", 429)
        task = asyncio.create_task(self._relay(turn, request))
        turn.calls.add(task)
        task.add_done_callback(turn.calls.discard)
        return await task

    async def _relay(self, turn: Turn, request: web.BaseRequest) -> web.StreamResponse:
        body = await request.content.read()
        try:
            screen_request(body, turn.order.persona)
        except Refused as refusal:
            turn.call_problem = Problem(failure=Failure.CALL_REFUSED, detail=str(refusal))
            return refuse(str(refusal))
        relay = self.relay.call_model if request.path == MESSAGES else self.relay.count_tokens
        return await relay(turn, request, body)
