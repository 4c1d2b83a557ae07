"""The one guard that every address from a person or a worker passes: resolve once, check, and dial the result."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

Resolver = Callable[[str, int], Awaitable[list[str]]]
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")


class Barred(Exception):
    pass


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    # Several IPv6 ranges only carry an IPv4 address, which may be a private one.
    inner = IPv4Address(address.packed[-4:]) if address in NAT64 else address.ipv4_mapped or address.sixtofour
    return is_public(inner) if inner else address.is_global and address in GLOBAL_UNICAST and not address.teredo


def is_plainly_private(host: str) -> bool:
    """What can be told without a look-up, which would itself tell a name server something."""
    try:
        return not is_public(ip_address(host))
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


async def ask_system(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


async def find_addresses(host: str, port: int, *, may_be_private: bool, resolve: Resolver = ask_system) -> list[str]:
    """The addresses to dial. `may_be_private` is for one that a site admin entered or listed."""
    try:
        addresses = await resolve(host, port)
    except (OSError, UnicodeError):
        raise Barred(f"{host} cannot be found.") from None
    if not may_be_private and not all(is_public(ip_address(address)) for address in addresses):
        raise Barred(f"{host} is a private address. A site admin can list it under Site, Private addresses.")
    return addresses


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
