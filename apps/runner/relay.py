"""Forwards model calls to the provider with the real key, and meters them."""

import asyncio
import json
import urllib.request
from contextlib import AsyncExitStack, suppress
from uuid import UUID, uuid4

import aiohttp
from aiohttp import web

from apps.runner.meter import Meter
from apps.runner.protocol import CallEnded, CallRequested, Endpoint, Failure, Problem
from apps.runner.scripted import serve_scripted_model
from apps.runner.turn import Turn

DEFAULT_BASE_URL = "https://api.anthropic.com"
MESSAGES = "/v1/messages"
REQUEST_HEADERS = ("anthropic-", "x-stainless-", "x-claude-", "x-app", "user-agent", "content-type")
REPLY_HEADERS = ("anthropic-ratelimit-", "retry-after", "x-should-retry", "request-id", "content-type")
# Counts come last in a stream. Reading on after a stop gets them, but pays for what is written meanwhile.
DRAIN_SECONDS = 10
TIMEOUT = aiohttp.ClientTimeout(total=None, connect=6, sock_read=600)
NOT_AN_API = Problem(failure=Failure.UNREACHABLE, detail="what answers there is not a Messages API")
NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL)


def refuse(message: str, status: int = 402) -> web.Response:
    """402 is the status that Claude Code shows without retrying."""
    return web.json_response({"type": "error", "error": {"type": "api_error", "message": message}}, status=status)


class Relay:
    def __init__(self) -> None:
        self.open_calls: set[UUID] = set()
        # Kept until the server confirms them, so that a dropped link loses no count.
        self.unrecorded: dict[UUID, CallEnded] = {}

    async def start(self, stack: AsyncExitStack) -> None:
        def open_client(*, through_proxy: bool) -> aiohttp.ClientSession:
            client = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=TIMEOUT,
                trust_env=through_proxy,
            )
            stack.push_async_callback(client.close)
            return client

        self._client = open_client(through_proxy=bool(urllib.request.getproxies()))
        self._scripted_client = open_client(through_proxy=False)
        self._scripted_url = await stack.enter_async_context(serve_scripted_model())

    async def _post(self, to: Endpoint, path: str, body: bytes, headers: dict[str, str]) -> aiohttp.ClientResponse:
        client = self._scripted_client if to.scripted else self._client
        base_url = self._scripted_url if to.scripted else to.base_url or DEFAULT_BASE_URL
        headers = {**headers, "x-api-key": to.api_key, "accept-encoding": "identity"}
        return await client.post(base_url.rstrip("/") + path, data=body, headers=headers, allow_redirects=False)

    async def check(self, endpoint: Endpoint, model: str) -> Problem | None:
        """Asks the model for one token."""
        body = json.dumps({"model": model, "max_tokens": 1, "messages": [{"role": "user", "content": "Hi"}]})
        headers = {"content-type": "application/json", "anthropic-version": "2023-06-01"}
        try:
            async with asyncio.timeout(20), await self._post(endpoint, MESSAGES, body.encode(), headers) as reply:
                content = await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            return _unreachable(error)
        if reply.status != 200:
            return _explain(reply.status, content, endpoint)
        return None if b'"usage"' in content else NOT_AN_API

    async def count_tokens(self, turn: Turn, request: web.BaseRequest, body: bytes) -> web.Response:
        try:
            async with await self._post(turn.order.endpoint, request.path_qs, body, _headers(request)) as reply:
                return _copy(reply, await reply.read(), turn.order.endpoint)
        except (aiohttp.ClientError, TimeoutError):
            return refuse("The provider cannot be reached.", 502)

    async def call_model(self, turn: Turn, request: web.BaseRequest, body: bytes) -> web.StreamResponse:
        call = _Call(turn, request, body)
        self.open_calls.add(call.id)
        try:
            answer = await turn.ask(CallRequested(id=call.id, model=call.model, request_bytes=len(body)))
            if not answer.allow:
                turn.call_problem = Problem(failure=Failure.CALL_REFUSED, detail=answer.text)
                return refuse(answer.text)
            return await self._forward(call)
        finally:
            self.open_calls.discard(call.id)
            self.unrecorded[call.id] = ended = call.summarise()
            turn.emit(ended)

    async def _forward(self, call: "_Call") -> web.StreamResponse:
        turn, request, endpoint = call.turn, call.request, call.turn.order.endpoint
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(None) as deadline:

                def drain(_: object) -> None:
                    with suppress(RuntimeError):  # The call ended between the turn's end and this callback.
                        deadline.reschedule(loop.time() + DRAIN_SECONDS)

                turn.over.add_done_callback(drain)
                call.meter = Meter(streaming=False)  # From here on, the provider may bill us.
                async with await self._post(endpoint, request.path_qs, call.body, _headers(request)) as reply:
                    if reply.status == 200 and reply.content_type not in ("text/event-stream", "application/json"):
                        call.meter, turn.call_problem = None, NOT_AN_API
                        return refuse(NOT_AN_API.detail)
                    if reply.status == 200:
                        turn.call_problem = None
                        return await call.stream(reply)
                    call.meter = None
                    content = await reply.read()
                    turn.call_problem = problem = _explain(reply.status, content, endpoint)
                    # The CLI would retry a wrong key for minutes.
                    hopeless = problem.failure == Failure.BAD_KEY
                    return refuse(problem.detail) if hopeless else _copy(reply, content, endpoint)
        except (aiohttp.ClientError, TimeoutError) as error:
            if isinstance(error, NEVER_SENT) or (call.response is None and not isinstance(error, TimeoutError)):
                call.meter = None
            turn.call_problem = problem = _unreachable(error)
            if call.response is None:
                return refuse(problem.detail, 402 if isinstance(error, TimeoutError) else 502)
            if request.transport:  # A cut stream must look cut to the CLI too.
                request.transport.abort()
            return call.response
        finally:
            turn.over.remove_done_callback(drain)


class _Call:
    def __init__(self, turn: Turn, request: web.BaseRequest, body: bytes) -> None:
        self.id = uuid4()
        self.turn, self.request, self.body = turn, request, body
        self.model = turn.order.persona.model
        self.meter: Meter | None = None
        self.response: web.StreamResponse | None = None

    async def stream(self, reply: aiohttp.ClientResponse) -> web.StreamResponse:
        self.meter = meter = Meter(streaming=reply.content_type == "text/event-stream")
        self.response = response = web.StreamResponse(headers=_reply_headers(reply))
        with suppress(ConnectionError):
            await response.prepare(self.request)
        async for chunk in reply.content.iter_any():
            meter.feed(chunk)
            if self.request.transport:
                with suppress(ConnectionError):  # The CLI hung up, but the counts are still to come.
                    await response.write(chunk)
        return response

    def summarise(self) -> CallEnded:
        if self.meter is None:
            return CallEnded(id=self.id, model=self.model, usage=None)
        usage = self.meter.finish(request_bytes=len(self.body))
        return CallEnded(id=self.id, model=self.meter.model or self.model, usage=usage, estimated=not self.meter.exact)


def _headers(request: web.BaseRequest) -> dict[str, str]:
    return {name: value for name, value in request.headers.items() if name.lower().startswith(REQUEST_HEADERS)}


def _reply_headers(reply: aiohttp.ClientResponse) -> dict[str, str]:
    return {name: value for name, value in reply.headers.items() if name.lower().startswith(REPLY_HEADERS)}


def _mask(content: bytes, endpoint: Endpoint) -> bytes:
    """Some providers quote the key in their errors."""
    return content.replace(endpoint.api_key.encode(), b"[key]") if endpoint.api_key else content


def _copy(reply: aiohttp.ClientResponse, content: bytes, endpoint: Endpoint) -> web.Response:
    return web.Response(status=reply.status, body=_mask(content, endpoint), headers=_reply_headers(reply))


def _explain(status: int, content: bytes, endpoint: Endpoint) -> Problem:
    detail = f"HTTP {status}"
    with suppress(ValueError, LookupError, TypeError):
        detail += f": {json.loads(_mask(content, endpoint))['error']['message']}"
    failures = {401: Failure.BAD_KEY, 403: Failure.BAD_KEY, 429: Failure.RATE_LIMITED}
    return Problem(failure=failures.get(status, Failure.PROVIDER_ERROR), detail=detail[:300])


def _unreachable(error: Exception) -> Problem:
    if isinstance(error, aiohttp.ClientConnectorError):
        return Problem(failure=Failure.UNREACHABLE, detail=f"{error.host}:{error.port}: {error.os_error}"[:300])
    return Problem(failure=Failure.UNREACHABLE, detail="timed out" if isinstance(error, TimeoutError) else "cut off")
