"""The guard, with a stub in the resolver's place. No socket is opened."""

import pytest

from apps.runner.outbound import Barred, find_addresses
from tests.support.loops import finish

PUBLIC = ["93.184.216.34", "2606:2800:220:1::1"]
PRIVATE = [
    *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
    *("::1", "::", "fe80::1", "fd00::1", "ff0e::1", "::ffff:127.0.0.1", "::7f00:1", "64:ff9b::a00:1", "2002:a00:1::"),
]


def find(addresses, **options):
    asked = []

    async def resolve(host, port):
        asked.append(host)
        return addresses

    found = finish(find_addresses("a.example", 443, resolve=resolve, **options))
    assert asked == ["a.example"]
    return found


def test_public_results_are_what_gets_dialled():
    assert find(PUBLIC, may_be_private=False) == PUBLIC


@pytest.mark.parametrize("address", PRIVATE)
def test_one_private_result_bars_the_host_unless_it_is_listed(address):
    with pytest.raises(Barred, match="private address"):
        find([*PUBLIC, address], may_be_private=False)
    assert find([address], may_be_private=True) == [address]
