import pytest
from django.core.exceptions import ValidationError

from apps.chat.models import Message
from apps.turns.models import Delivery
from apps.workers.actions import retire_worker

PREVIEW = "/projects/shop/channels/general/messages/preview"


def states(message):
    return {each.worker.handle: each.reason or each.state for each in message.deliveries.all()}


@pytest.mark.parametrize(
    ("text", "wakes"),
    [
        ("@DEV look", ["dev"]),
        ("anyone?", ["lead"]),
        ("@all hello", ["dev", "lead"]),
        ("@dev @dev and @all", ["dev", "lead"]),
        ("@admin have you seen this?", []),
        ("@admin and @dev", ["dev"]),
        ("`@dev` is its handle", ["lead"]),
        ("cc: @dev", ["dev"]),
        ("/tmp is full", ["lead"]),
        ("/new", []),
    ],
)
def test_the_preview_names_exactly_whom_a_message_wakes(cast, text, wakes):
    assert sorted(cast.api("member").send("post", PREVIEW, text=text).json()["wakes"]) == wakes
    assert not Message.objects.exists()
    cast.say(text)
    assert cast.queued() == wakes


def test_a_mistyped_handle_gets_a_notice_that_names_the_valid_ones(cast):
    cast.say("@dve look")
    assert (
        Message.objects.get(kind="system").text
        == "Nobody in this channel is called @dve. The workers here are: @lead, @dev."
    )
    refusal = cast.claim("lead").refusal("post_message", text="@dve look")
    assert "@dve" in refusal and "@lead, @dev" in refusal


def test_a_channel_chooses_its_workers_and_coordinator(cast):
    channel = cast.open_channel("code", has_all_workers=False, coordinator=cast.dev)
    channel.workers.add(cast.dev)
    assert states(cast.say("anyone?", channel=channel)) == {"dev": "queued"}
    assert states(cast.say("@lead @all", channel=channel)) == {"lead": "not_here", "dev": "queued"}
    assert "not in this channel" in cast["member"].get("/p/shop/c/code/").text
    assert not states(cast.say("anyone?", channel=cast.open_channel("quiet", wakes_coordinator=False)))


def test_a_message_that_wakes_nobody_says_why(cast):
    retire_worker(cast.actor("admin"), cast.lead)
    cast.say("anyone?")
    assert "Woke no worker" in cast["member"].get("/p/shop/c/general/").text


def test_replying_to_a_worker_reaches_it_with_the_quote(cast):
    cast.say("@dev hi")
    said = cast.claim("dev").reply("Tabs are best")
    cast.say("Why?", reply_to=said)
    assert cast.queued() == ["dev"]
    assert '<quote from="@dev">Tabs are best</quote>' in cast.claim("dev").prompt


def test_a_workers_message_wakes_at_most_three_and_its_cc_line_none(cast):
    for handle in "abcd":
        cast.hire(handle)
    cast.say("go")
    reply = cast.claim("lead").reply("@a @b @c @d and me, @lead\ncc: @dev")
    assert states(reply) == {"a": "queued", "b": "queued", "c": "queued", "d": "too_many"}


def test_can_message_limits_mentions_and_assignments(cast):
    junior = cast.hire("junior", wakes_anyone=False)
    junior.can_message.add(cast.dev)
    cast.say("@junior go")
    seat = cast.claim("junior")
    assert "You may wake: @dev" in seat.refusal("create_task", title="x", assignee="lead")
    assert states(seat.reply("@lead @dev")) == {"lead": "not_allowed", "dev": "queued"}


def test_a_deleted_message_is_not_answered_and_its_text_is_gone(cast):
    message = cast.say("a secret")
    url = f"/projects/shop/channels/general/messages/{message.pk}"
    other = cast.say("kept", who="admin", channel=cast.open_channel("other", wakes_coordinator=False))
    assert cast.api("member").delete(f"/projects/shop/channels/other/messages/{other.pk}").status_code == 403
    assert cast.api("member").delete(url).status_code == 204
    assert not cast.queued() and "secret" not in str(list(Message.objects.values()))
    assert cast.api("member").delete(url).status_code == 404


def test_an_edit_wakes_nobody_and_is_what_an_unstarted_turn_reads(cast):
    url = f"/projects/shop/channels/general/messages/{cast.say('first').pk}"
    assert cast.api("admin").send("patch", url, text="forged").status_code == 403
    cast.api("member").send("patch", url, text="second @dev")
    assert cast.queued() == ["lead"] and "second @dev" in cast.claim("lead").prompt


def test_retiring_a_worker_settles_what_it_owes(cast):
    cast.say("@dev one")
    cast.claim("dev")
    cast.say("@dev two")
    retire_worker(cast.actor("admin"), cast.dev)
    assert set(Delivery.objects.values_list("state", "reason")) == {("refused", "retired")}


def test_rights_are_checked_again_at_the_claim(cast):
    message = cast.say("@dev go")
    cast.api("admin").send("put", "/projects/shop/members/member@example.com", role="guest")
    assert cast.claim("dev") is None and states(message) == {"dev": "starter_gone"}


def test_a_mistyped_command_names_the_valid_ones(cast):
    with pytest.raises(ValidationError, match="/new, /report, /stop, /task"):
        cast.say("/nwe")
    with pytest.raises(ValidationError, match="@lead, @dev"):
        cast.say("/new @nobody")
    assert not Message.objects.exists()
