"""Loops end, and nothing is paid for twice."""

from datetime import timedelta
from itertools import count

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from apps.chat.events import post_notice
from apps.chat.models import Message
from apps.core.clock import tick
from apps.turns.actions import continue_chain, retry_turn
from apps.turns.models import Chain, Delivery, Turn
from apps.turns.queueing import deliver

_numbers = count()


def play(cast, act):
    """Runs turns until none is queued, and counts them."""
    before = Turn.objects.filter(state="done").count()
    for _ in range(100):
        if not (waiting := cast.queued()):
            break
        act(cast.claim(waiting[0]))
    return Turn.objects.filter(state="done").count() - before


def notices():
    return Message.objects.filter(card="continue")


def mention_the_other(seat):
    seat.reply(f"{'@dev' if seat.turn.worker.handle == 'lead' else '@lead'} your move, {next(_numbers)}")


def test_two_workers_stop_at_the_limit_with_one_notice_and_a_person_starts_a_new_allowance(cast):
    cast.say("go")
    assert (play(cast, mention_the_other), notices().count()) == (10, 1)
    assert "paused at the turn limit" in cast["member"].get("/p/shop/c/general/").text
    cast.say("more")
    assert (play(cast, mention_the_other), notices().count()) == (10, 2)


def test_continue_gives_one_new_allowance_to_whoever_pressed_it(cast):
    cast.say("go")
    play(cast, mention_the_other)
    chain = Chain.objects.get()
    continue_chain(cast.actor("admin"), chain)
    with pytest.raises(ValidationError):
        continue_chain(cast.actor("admin"), chain)
    assert Turn.objects.get(state="queued").chain.starter == cast.people["admin"]
    assert play(cast, mention_the_other) == 10


@pytest.mark.parametrize("by_task", [False, True])
def test_a_ring_of_three_stops_at_the_same_limit(cast, by_task):
    cast.hire("qa")

    def pass_on(seat):
        following = {"lead": "dev", "dev": "qa", "qa": "lead"}[seat.turn.worker.handle]
        if by_task:
            seat.call("create_task", title="Again", assignee=following)
        seat.reply("[NOOP]" if by_task else f"@{following} {next(_numbers)}")

    cast.say("go")
    assert (play(cast, pass_on), notices().count()) == (10, 1)


def test_fanning_out_does_not_beat_the_limit(cast):
    for handle in "abc":
        cast.hire(handle)
    cast.say("go")
    assert (play(cast, lambda seat: seat.reply(f"@all {next(_numbers)}")), notices().count()) == (10, 1)


def test_a_person_reaches_everyone_whatever_the_limit(cast):
    for number in range(12):
        cast.hire(f"w{number}")
    cast.say("@all hello")
    assert play(cast, lambda seat: seat.reply("Hello")) == 14


@pytest.mark.parametrize("text", ["[NOOP]", " **[noop]**.\n"])
def test_a_noop_between_workers_is_neither_posted_nor_delivered(cast, text):
    cast.say("go")
    cast.claim("lead").reply("@dev fyi")
    assert cast.claim("dev").reply(text) is None
    assert Message.objects.count() == 2 and not cast.queued()


def test_a_repeated_reply_ends_the_exchange(cast):
    cast.say("go")
    assert play(cast, lambda seat: seat.reply("@lead @dev  Thanks!")) == 3
    assert Message.objects.filter(kind="worker").count() == 2


@pytest.mark.parametrize(("text", "notice"), [("[NOOP]", "nothing to add"), ("", "without writing a reply")])
def test_a_person_is_never_answered_with_silence(cast, text, notice):
    cast.say("go")
    assert notice in cast.claim("lead").reply(text).text


def test_five_messages_to_a_busy_seat_make_one_turn_for_each_starter(cast):
    cast.say("first")
    seat = cast.claim("lead")
    for number in range(5):
        cast.say(f"more {number}")
    cast.say("from someone else", who="admin")
    assert "waiting for its current turn" in cast["member"].get("/p/shop/c/general/").text
    seat.reply("one")
    seat = cast.claim("lead")
    assert all(f"more {number}" in seat.prompt for number in range(5)) and "someone else" not in seat.prompt
    seat.reply("two")
    assert cast.claim("lead").claim.actor.person == cast.people["admin"]
    assert Turn.objects.count() == 3


def test_workers_who_answer_together_cost_their_reader_one_turn(cast):
    cast.hire("qa")
    cast.say("@dev @qa report to the lead")
    for handle in ("dev", "qa"):
        cast.claim(handle).reply(f"@lead {handle} is done")
    seat = cast.claim("lead")
    assert "dev is done" in seat.prompt and "qa is done" in seat.prompt
    assert Turn.objects.count() == 3


def test_a_mention_to_a_busy_worker_survives_its_failure_and_is_handled_once(cast):
    cast.say("first")
    seat = cast.claim("lead")
    cast.say("second")
    seat.fail()
    cast.claim("lead").reply("answered")
    assert list(Delivery.objects.order_by("id").values_list("state", flat=True)) == ["failed", "answered"]
    retry_turn(cast.actor("admin"), seat.turn)
    with pytest.raises(ValidationError):
        retry_turn(cast.actor("admin"), seat.turn)
    assert "first" in cast.claim("lead").prompt


def test_stop_ends_one_worker_or_all(cast):
    cast.say("@all go")
    cast.say("/stop @dev")
    assert cast.queued() == ["lead"]
    cast.say("/stop")
    assert set(Delivery.objects.values_list("state", flat=True)) == {"stopped"}


def test_an_idle_team_starts_no_turn(cast, monkeypatch):
    cast.say("go")
    cast.claim("lead").reply("done")
    now = timezone.now()
    for hour in range(25):
        monkeypatch.setattr(timezone, "now", lambda hour=hour: now + timedelta(hours=hour))
        tick()
    assert Turn.objects.count() == 1


def test_continue_leaves_a_button_for_work_that_its_presser_cannot_see(cast):
    private = cast.open_channel("private", "member")
    cast.say("go")
    play(cast, mention_the_other)
    chain = Chain.objects.get()
    deliver(post_notice(private, "More"), chain, [cast.dev], direct=False)
    continue_chain(cast.actor("admin"), chain)
    chain.refresh_from_db()
    assert (chain.limit_notice.channel, chain.continued) == (private, False)
    continue_chain(cast.actor("member"), chain)
    assert cast.claim("dev", private)
