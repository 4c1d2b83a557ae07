"""Serves HTTP over ASGI with one thread hop per request, where Django's own handler takes one per middleware."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, TypeVar

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.db import close_old_connections
from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase

Result = TypeVar("Result")
_threads = ThreadPoolExecutor(settings.WEB_THREADS, thread_name_prefix="web")


async def in_thread(function: Callable[..., Result], *args: Any) -> Result:
    """Runs synchronous Django code, and gives its database connection back."""

    def call() -> Result:
        try:
            return function(*args)
        finally:
            close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(_threads, call)


class Handler(ASGIHandler):
    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            response = await in_thread(self._respond, scope, body)
        if not isinstance(response, StreamingHttpResponse):
            await self.send_response(response, send)
            return
        if not response.is_async:
            response.streaming_content = _read_in_thread(iter(response))
        sending, hang_up = asyncio.create_task(self.send_response(response, send)), asyncio.create_task(receive())
        try:
            await asyncio.wait([sending, hang_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            hang_up.cancel()
            await in_thread(response.close)

    def _respond(self, scope: Any, body: IO[bytes]) -> HttpResponseBase:
        request, refusal = self.create_request(scope, body)
        response = self.get_response(request) if request else refusal
        assert response is not None
        if not response.streaming:
            response.close()
        elif hasattr(response, "block_size"):
            response.block_size = 2**18
        return response


async def _read_in_thread(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (chunk := await in_thread(next, chunks, None)) is not None:
        yield chunk
