from decimal import Decimal
from uuid import uuid4

import pytest

from apps.board.models import Task
from apps.chat.models import Channel, Message
from apps.projects.models import Project
from apps.runner.protocol import CallEnded, CallRequested
from apps.turns.actions import continue_chain, stop_turns
from apps.turns.editing import delete_message
from apps.turns.models import Chain
from apps.usage.actions import complete_call, open_call

TASKS = "/projects/shop/tasks"


def add(cast, title="A task", **fields):
    response = cast.api("member").send("post", TASKS, title=title, **fields)
    assert response.status_code == 201, response.text
    return Task.objects.get(number=response.json()["id"])


def move(cast, task, status):
    return cast["member"].post(f"/p/shop/board/tasks/{task.pk}/move/", {"status": status})


def test_a_worker_is_woken_once_its_dependencies_are_done_and_the_maker_hears_of_each_end(cast):
    cast.hire("qa")
    cast.say("plan it")
    lead = cast.claim("lead")
    lead.call("create_task", title="Build", description="With tests", assignee="@dev")
    assert "waits for #1" in lead.call("create_task", title="Check", assignee="qa", depends_on=[1])
    lead.reply("Planned")
    assert cast.queued() == ["dev"]

    dev = cast.claim("dev")
    assert "With tests" in dev.prompt and Task.objects.get(number=1).status == "doing"
    assert "belongs to @qa" in dev.refusal("complete_task", id=2)
    dev.call("complete_task", id=1, result="Built in blue")
    assert "done already" in dev.refusal("complete_task", id=1)
    assert cast.queued() == ["lead", "qa"]
    assert "Built in blue" in cast.claim("lead").prompt
    qa = cast.claim("qa")
    assert "Built in blue" in qa.prompt and qa.turn.chain == lead.turn.chain


def test_a_task_runs_on_behalf_of_whoever_assigned_it_not_whoever_unblocked_it(cast):
    first = add(cast)
    add(cast, assignee="dev", depends_on=[1])
    cast["admin"].post(f"/p/shop/board/tasks/{first.pk}/move/", {"status": "done"})
    assert cast.claim("dev").claim.actor.person == cast.people["member"]


def test_a_person_gets_their_task_and_its_end_in_the_inbox(cast):
    task = add(cast, "Sign the contract", assignee="admin")
    assert "Sign the contract" in cast["admin"].get("/inbox/").text
    cast["admin"].post(f"/p/shop/board/tasks/{task.pk}/move/", {"status": "done"})
    assert "admin finished task #1" in cast["member"].get("/inbox/").text


def test_a_cycle_is_refused(cast):
    first, _, third = add(cast), add(cast, depends_on=[1]), add(cast, depends_on=[2])
    form = {"title": "Changed", "priority": 3, "dependencies": third.pk}
    assert "would make a cycle" in cast["member"].post(f"/p/shop/board/tasks/{first.pk}/edit/", form).text
    assert Task.objects.get(number=1).title == "A task" and not first.dependencies.exists()


def test_a_blocked_task_cannot_be_started_and_a_cancelled_one_unblocks_nothing(cast):
    first, second = add(cast), add(cast, assignee="dev", depends_on=[1])
    assert move(cast, second, "doing").text == "Task #2 waits for #1."
    assert move(cast, first, "nonsense").status_code == 422
    move(cast, first, "cancelled")
    assert not cast.queued()


def test_reassigning_takes_back_a_wake_up_that_was_not_read(cast):
    task = add(cast, assignee="dev")
    form = {"title": "A task", "priority": 1, "assignee": f"worker-{cast.lead.pk}"}
    cast["member"].post(f"/p/shop/board/tasks/{task.pk}/edit/", form)
    assert cast.queued() == ["lead"]
    assert "Gave it to @lead" in cast["member"].get(f"/p/shop/board/tasks/{task.pk}/").text


@pytest.mark.parametrize("ending", ["failed", "stopped", "done"])
def test_after_any_end_of_a_turn_its_task_can_be_claimed_again(cast, ending):
    add(cast)
    cast.say("@dev take one")
    seat = cast.claim("dev")
    seat.call("claim_task", id=1)
    {
        "failed": seat.fail,
        "stopped": lambda: stop_turns(cast.actor("member"), [seat.turn]),
        "done": lambda: seat.reply("Half"),
    }[ending]()
    handle = "dev" if ending == "done" else "lead"
    cast.say(f"@{handle} take one")
    assert "It is yours" in cast.claim(handle).call("claim_task", id=1)


def test_a_task_shows_its_cost_so_far(cast):
    add(cast, assignee="dev")
    call = open_call(cast.claim("dev").turn, CallRequested(id=uuid4(), model="m", request_bytes=1))
    complete_call(
        call, CallEnded(id=call.key, model="claude-haiku-4-5", usage={"input_tokens": 50_000, "output_tokens": 0})
    )
    assert call.cost_usd == Decimal("0.05") and cast.api("member").get(TASKS).json()["items"][0]["cost_usd"] == 0.05
    assert "$0.0500" in cast["member"].get("/p/shop/board/").text


def test_a_task_taken_aside_is_done_there_and_reported_where_it_was_made(cast):
    task = add(cast, "Migrate", assignee="dev")
    cast["member"].post(f"/p/shop/board/tasks/{task.pk}/aside/")
    assert cast.queued() == ["dev"]
    cast.claim("dev", Channel.objects.get(parent=cast.channel)).call("complete_task", id=1, result="Migrated")
    assert "Migrated" in cast.channel.messages.latest("seq").text


def test_the_list_filters(cast):
    add(cast, "One", assignee="dev", priority="high")
    add(cast, "Two")
    for query in ("q=dev", "priority=2"):
        page = cast["member"].get(f"/p/shop/board/tasks/?{query}").text
        assert "#1 One" in page and "#2 Two" not in page


def test_continue_also_covers_the_tasks_that_were_still_waiting(cast):
    Project.objects.update(chain_turns=4)
    cast.say("plan it")
    lead = cast.claim("lead")
    for number in range(1, 5):
        lead.call("create_task", title="Step", assignee="dev", depends_on=[number - 1] if number > 1 else [])
    lead.reply("Planned")

    def finish(number):
        dev = cast.claim("dev")
        dev.call("complete_task", id=number)
        dev.reply("[NOOP]")

    finish(1)
    finish(2)
    assert cast.queued() == ["lead"]
    continue_chain(cast.actor("admin"), Chain.objects.get())
    finish(3)
    assert cast.claim("dev").turn.chain.starter == cast.people["admin"]
    assert Message.objects.filter(card="continue").count() == 1


def test_a_turn_that_was_withdrawn_before_it_ran_leaves_tasks_alone(cast):
    task = add(cast)
    cast.say("@dev take one")
    dev = cast.claim("dev")
    dev.call("claim_task", id=task.number)
    dev.reply("Half done")
    delete_message(cast.actor("member"), cast.say("@dev oops"))
    task.refresh_from_db()
    assert (task.status, task.worker) == ("doing", cast.dev)


def test_retry_does_not_hand_out_a_task_that_has_moved_on(cast):
    task = add(cast, assignee="dev")
    dev = cast.claim("dev")
    dev.fail()
    move(cast, task, "cancelled")
    response = cast.api("member").post(f"/projects/shop/turns/{dev.turn.pk}/retry")
    assert response.status_code == 409 and not cast.queued()


def test_a_person_sees_what_a_worker_did_on_the_board_even_if_it_says_nothing(cast):
    cast.say("@dev note this down")
    dev = cast.claim("dev")
    dev.call("create_task", title="For later")
    dev.reply("[NOOP]")
    assert "For later" in Message.objects.latest("pk").text

    other = cast.open_channel("other")
    cast.say("@dev finish #1", channel=other)
    dev = cast.claim("dev", other)
    dev.call("complete_task", id=1)
    dev.reply("[NOOP]")
    assert "finished task #1" in other.messages.latest("pk").text


def test_an_assignee_alone_is_no_title(cast):
    response = cast.api("member").send("post", "/projects/shop/channels/general/messages", text="/task @dev")
    assert response.status_code == 422 and not Task.objects.exists()
