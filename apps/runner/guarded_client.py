"""An HTTP client that dials only what the outbound guard has checked."""

import socket
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from apps.runner.outbound import find_addresses


class _Pinned(AbstractResolver):
    """Answers with the addresses that were checked."""

    def __init__(self, addresses: list[str]) -> None:
        self.families = {each: socket.AF_INET6 if ":" in each else socket.AF_INET for each in addresses}

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = self.families.items()
        return [
            ResolveResult(hostname=host, host=each, port=port, family=kind, proto=0, flags=0) for each, kind in found
        ]

    async def close(self) -> None:
        pass


async def open_guarded_client(url: str, *, may_be_private: bool, seconds: float) -> aiohttp.ClientSession:
    """For this URL's origin alone, so follow no redirect with it."""
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    resolver = _Pinned(await find_addresses(parts.hostname or "", port, may_be_private=may_be_private))
    timeout = aiohttp.ClientTimeout(total=seconds, connect=10)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(resolver=resolver), timeout=timeout)
