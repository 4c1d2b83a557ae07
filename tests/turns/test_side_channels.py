from apps.chat.actions import set_participant
from apps.turns.side_channels import take_message_aside


def test_a_worker_reports_to_a_private_parent_only_for_someone_who_is_in_it(cast):
    parent = cast.open_channel("secret", "admin", wakes_coordinator=False)
    admin = cast.actor("admin")
    side = take_message_aside(admin, cast.say("Hm", "admin", parent), name="Side", text="@admin look")
    set_participant(admin, side, cast.people["member"])
    cast.say("@dev tell them", channel=side)
    dev = cast.claim("dev", side)
    assert "cannot read" in dev.refusal("report_back", text="From outside")
    dev.reply("I cannot")

    cast.say("@dev tell them", "admin", side)
    cast.claim("dev", side).call("report_back", text="From inside")
    assert "From inside" in parent.messages.get(card="report").text


def test_the_last_reply_is_no_report_if_its_starter_is_not_in_the_parent(cast, django_capture_on_commit_callbacks):
    parent = cast.open_channel("secret", "admin", wakes_coordinator=False)
    admin = cast.actor("admin")
    side = take_message_aside(admin, cast.say("Hm", "admin", parent), name="Side", text="@admin look")
    set_participant(admin, side, cast.people["member"])
    for who in ("member", "admin"):
        cast.say("@dev go", who, side)
        with django_capture_on_commit_callbacks(execute=True):
            cast.claim("dev", side).reply(f"For {who}")
    assert "For admin" in parent.messages.get(card="report").text
