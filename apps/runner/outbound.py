"""The one guard that every address from a person or a worker passes: resolve once, check, and dial the result."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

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
