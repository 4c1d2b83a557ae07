from decimal import Decimal
from uuid import uuid4

import pytest

from apps.runner.protocol import CallEnded, CallRequested
from apps.turns.models import Turn
from apps.usage.actions import complete_call, open_call

USAGE = {
    "input_tokens": 1000,
    "cache_read_input_tokens": 10_000,
    "cache_creation_input_tokens": 2000,
    "output_tokens": 100,
}


@pytest.fixture
def call(cast):
    cast.say("Hello")
    turn = Turn.objects.get()
    turn.account = cast.account
    return open_call(turn, CallRequested(id=uuid4(), model="m", request_bytes=400))


def totals(cast):
    return cast.api("member").get("/projects/shop/usage").json()


def test_each_kind_of_token_has_its_own_price_and_is_counted_once(cast, call):
    for _ in range(2):
        complete_call(call, CallEnded(id=call.key, model="claude-haiku-4-5", usage=USAGE))
    # Per million: $1 in, $0.10 read from the cache, $1.25 written to it, $5 out.
    assert call.cost_usd == Decimal("0.005")
    assert totals(cast) | {"calls": 1, "input_tokens": 1000, "cache_write_tokens": 2000} == totals(cast)


def test_an_unknown_price_is_not_zero(cast, call):
    complete_call(call, CallEnded(id=call.key, model="local-model", usage=USAGE))
    assert totals(cast)["unpriced_calls"] == 1
    assert "unpriced" in cast["member"].get("/p/shop/costs/").text


def test_an_estimate_never_replaces_the_providers_counts(cast, call):
    complete_call(call, CallEnded(id=call.key, model="m", usage=USAGE))
    complete_call(
        call, CallEnded(id=call.key, model="m", usage={"input_tokens": 1, "output_tokens": 1}, estimated=True)
    )
    assert totals(cast)["input_tokens"] == 1000
