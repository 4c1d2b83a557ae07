import asyncio
import json
from types import SimpleNamespace

from aiohttp import test_utils, web

from apps.runner.mcp_relay import relay_mcp
from apps.runner.protocol import McpEndpoint
from tests.support.loops import finish

SECRET = "a/b+c&d=="
LISTING = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/list"}).encode()


def relay(handler):
    """What a worker gets for a listing from a loopback server."""

    async def run():
        async with test_utils.RawTestServer(handler) as server:
            place = {"name": "docs", "url": str(server.make_url("/")), "may_be_private": True}
            endpoint = McpEndpoint(**place, header="Authorization", secret=f"Bearer {SECRET}")
            reply = await asyncio.wait_for(relay_mcp(None, endpoint, SimpleNamespace(headers={}), LISTING), 5)
            return reply.body.decode()

    return finish(run())


def test_the_credential_is_removed_however_the_server_escapes_it():
    async def echo(request):
        return web.Response(text=r'["a/b+c&d==", "a\/b+c&d==", "a/b\u002Bc\u0026d\u003d\u003d"]')

    assert json.loads(relay(echo)) == ["[secret]"] * 3


def test_a_stream_that_stays_open_is_passed_on_once_it_holds_the_answer():
    async def linger(request):
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        ping, answer = b'data: {"id": 7, "method": "ping"}\n\n', b'data: {"id": 7,\r\ndata: "result": "found"}\r\n\r\n'
        for piece in (b": hello\n\n", ping, answer[:20], answer[20:-1], answer[-1:]):
            await stream.write(piece)
            await asyncio.sleep(0.02)
        await asyncio.sleep(60)

    assert "found" in relay(linger)
