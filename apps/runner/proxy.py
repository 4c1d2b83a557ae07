"""A sandbox's HTTP proxy. It dials a host only once the server has allowed it, and only while the turn lasts."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit
from uuid import uuid4

from apps.runner.outbound import Barred, find_addresses
from apps.runner.protocol import Forward, HostRequested
from apps.runner.turn import Turn

MAX_CONNECTIONS = 256
MAX_HOSTS = 50
CONNECT_SECONDS = 10
HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")
Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def serve_proxy(
    turn: Turn | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, forward: Forward | None = None
) -> None:
    """With `forward`, the connection goes to that service, and speaks no HTTP."""
    with closing(writer), suppress(EOFError, OSError, asyncio.LimitOverrunError):
        if turn is None or turn.over.done() or len(turn.connections) >= MAX_CONNECTIONS:
            _refuse(writer, 403, "This seat has no turn, or too many connections.")
            return
        task = asyncio.create_task(_forward(forward, (reader, writer)) if forward else _carry(turn, (reader, writer)))
        turn.connections.add(task)
        await asyncio.wait([task])
        turn.connections.discard(task)
        if not task.cancelled():
            task.result()


async def _carry(turn: Turn, client: Stream) -> None:
    reader, writer = client
    try:
        host, port, opening = _read_request(await reader.readuntil(b"\r\n\r\n"))
    except ValueError:
        return _refuse(writer, 400, "Send CONNECT, or a request for an http:// URL.")
    try:
        remote = await _dial(turn, host, port)
    except Barred as refusal:
        return _refuse(writer, 403, str(refusal))
    except OSError:
        return _refuse(writer, 502, f"{host}:{port} does not answer.")
    if opening:
        remote[1].write(opening)
    else:
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
    return await _splice(client, remote)


async def _forward(forward: Forward, client: Stream) -> None:
    await _splice(client, await _connect(forward.addresses, forward.port))


async def _splice(client: Stream, remote: Stream) -> None:
    with ExitStack() as stack:
        stack.callback(remote[1].close)
        stack.callback(asyncio.create_task(_pump(client[0], remote[1])).cancel)
        await _pump(remote[0], client[1])


def _read_request(head: bytes) -> tuple[str, int, bytes]:
    """The host, the port, and what to send there first: nothing for a tunnel."""
    line, *headers = head.decode("latin-1").split("\r\n")[:-2]
    method, target, version = line.split(" ")
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    host, port = (url.hostname or "").removesuffix("."), url.port or (80 if url.scheme == "http" else 0)
    if not (HOST.fullmatch(host) and port and (method == "CONNECT" or url.scheme == "http")):
        raise ValueError(target)
    if method == "CONNECT":
        return host, port, b""
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [each for each in headers if not each.lower().startswith(("proxy-", "connection:", "host:"))]
    # One request each, since the client's next one could be for another host.
    lines = [f"{method} {path} {version}", f"Host: {url.netloc.rpartition('@')[2]}", *kept, "Connection: close"]
    return host, port, "\r\n".join([*lines, "", ""]).encode("latin-1")


async def _dial(turn: Turn, host: str, port: int) -> Stream:
    if (host, port) not in turn.hosts:  # One question for all of a turn's connections there.
        if len(turn.hosts) >= MAX_HOSTS:
            raise Barred(f"A turn may reach at most {MAX_HOSTS} hosts.")
        turn.hosts[host, port] = asyncio.create_task(turn.ask(HostRequested(id=uuid4(), host=host, port=port)))
    answer = await asyncio.shield(turn.hosts[host, port])
    if not answer.allow:
        raise Barred(answer.text)
    return await _connect(await find_addresses(host, port, may_be_private=answer.may_be_private), port)


async def _connect(addresses: Sequence[str], port: int) -> Stream:
    for address in addresses:
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(address, port), CONNECT_SECONDS)
    raise ConnectionError


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(2**18):
            sink.write(data)
            await sink.drain()
        sink.write_eof()


def _refuse(writer: asyncio.StreamWriter, status: int, text: str) -> None:
    # A client that asked for a tunnel shows at most the status line, so the cause goes there too.
    body, cause = text.encode() + b"\n", re.sub(r"[^ -~]", " ", text)[:200].encode()
    writer.write(
        b"HTTP/1.1 %d %b\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%b" % (status, cause, len(body), body)
    )
