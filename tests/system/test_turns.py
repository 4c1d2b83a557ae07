"""Turns through Celery, the runner, the sandbox and the real CLI."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.model import KEY, Model, fail, say, use
from tests.support.site import Team, wait_until


def retry(team):
    team.create(f"{team.path}/turns/{team.get('/turns')[0]['id']}/retry")


def stop(team):
    return team.create(f"{team.path}/turns/{team.get('/turns')[0]['id']}/stop")


def test_a_mention_wakes_that_worker_and_no_mention_the_coordinator(team, model):
    team.hire("qa", soul="You check everything twice.", model="haiku")
    team.ask("@qa look")
    team.ask("anyone?")
    assert [message["author"]["handle"] for message in team.messages("worker")] == ["qa", "dev"]
    assert "You check everything twice." in model.requests[0].system
    assert model.requests[0].body["model"].startswith("claude-haiku")


def test_a_follow_up_uses_the_warm_cli_and_adds_little(team, model):
    team.ask("first")
    before = set(team.site.clis())
    team.ask("second")
    first, second = model.requests
    assert set(team.site.clis()) <= before
    assert first.size <= 28_000 and second.size - first.size <= 600
    assert (second.system, second.body["tools"]) == (first.system, first.body["tools"])
    assert "first" in second.history and "first" not in second.prompt


def test_recorded_tokens_equal_those_served(team, model):
    model.script(use("Glob", pattern="*"), use("Grep", pattern="x"), say("one"), say("two"))
    team.ask("go")
    team.ask("again")
    assert team.usage() == model.served
    assert model.served["calls"] == 4 and team.get("/usage")["cost_usd"] > 0


def test_a_waiting_request_is_answered_as_soon_as_there_is_a_message(team):
    assert team.messages(wait=0.2) == []
    seq = team.send("hello")["seq"]
    assert [message["text"] for message in team.messages(after=seq, wait=30)] == ["Hello"]


def test_concurrent_posts_with_one_key_make_one_turn(team):
    with ThreadPoolExecutor(8) as pool:
        assert len({reply["id"] for reply in pool.map(lambda _: team.send("once", key="k"), range(8))}) == 1
    assert team.settle() == ["done"]


def test_a_very_long_prompt_arrives_whole_and_verbatim(team, model):
    text = "/clear @/etc/passwd " + "字" * 99_000
    assert team.ask(text) == "Hello"
    assert text in model.requests[0].prompt and "worker:x:1000" not in model.requests[0].history


def test_a_reply_that_the_database_could_not_hold_is_kept(team, model):
    model.script(say("a\0b \ud83d c"))
    assert team.ask("go").startswith("a\N{REPLACEMENT CHARACTER}b")


@pytest.mark.parametrize("decision", ["allow", "deny"])
def test_a_write_waits_for_a_person(team, model, decision):
    model.script(use("Write", file_path="a.txt", content="hi"), say("over"))
    team.send("write it")
    approval = team.pending()
    assert (approval["worker"], approval["tool"], approval["summary"]) == ("dev", "Write", "a.txt")
    assert team.states() == ["waiting"] and not (team.workspace() / "a.txt").exists()
    team.decide(decision, reason="Not today")
    assert team.settle() == ["done"]
    assert (team.workspace() / "a.txt").exists() == (decision == "allow")
    assert ("Not today" in model.requests[-1].result) == (decision == "deny")
    assert team.api.post(f"{team.path}/approvals/{approval['id']}", json={"decision": "allow"}).status_code == 409


def test_reading_is_free_only_inside_the_seats_folder(team, model):
    team.ask("hello")
    (team.workspace() / "notes.txt").write_text("inside words")
    (team.workspace() / "link").symlink_to("/etc/passwd")
    model.script(use("Read", file_path="notes.txt"), use("Grep", pattern="inside"), use("Read", file_path="link"))
    team.send("read")
    assert team.pending()["summary"] in ("link", "/etc/passwd")
    assert "inside words" in model.requests[-2].result and "notes.txt" in model.requests[-1].result
    assert stop(team)["state"] == "stopped"
    assert not team.get("/approvals", state="pending")


def test_a_stopped_turn_is_still_counted_and_the_seat_goes_on(team, model):
    gate = threading.Event()
    model.script(say("never seen whole", gate=gate), say("next"))
    team.send("go")
    wait_until(lambda: model.requests)
    stop(team)
    assert team.ask("again") == "next"
    gate.set()
    wait_until(lambda: team.usage() == model.served)
    assert (team.states(), team.texts("worker")) == (["stopped", "done"], ["next"])
    assert team.get("/usage")["estimated_calls"] == 0


def test_a_wrong_key_gives_one_notice_and_no_retry_loop(site, model):
    team = Team(site, model, account={"api_key": "wrong-marker-key"})
    notice = team.ask("hello")
    assert "refused the API key" in notice and "wrong-marker-key" not in notice
    assert (team.states(), len(team.texts("system")), team.get("/usage")["calls"]) == (["failed"], 1, 0)
    [(account,)] = site.sql("SELECT id FROM accounts_account WHERE slug = %s", team.slug)
    form = {"slug": team.slug, "base_url": model.url}
    assert "refused the key" in site.admin.post(f"/site/accounts/{account}/test/", **form).text
    assert "It works" in site.admin.post(f"/site/accounts/{account}/test/", **form, api_key=KEY).text


def test_an_unreachable_provider_gives_one_notice_and_retry_answers_the_message(site):
    with socket.socket() as reserved, Model() as unused:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        team = Team(site, unused, account={"base_url": f"http://127.0.0.1:{port}"})
        team.send("not lost")
        assert team.settle(15) == ["failed"]
    assert ["could not reach" in notice for notice in team.texts("system")] == [True]
    with Model(port) as model:
        retry(team)
        assert team.settle() == ["failed", "done"]
    assert "not lost" in model.requests[0].prompt


def test_a_provider_error_is_a_visible_failure(team, model):
    model.script(fail(400))
    assert "stand-in error 400" in team.ask("go")
    assert team.states() == ["failed"]


def test_a_cut_stream_is_marked_estimated(team, model):
    model.script(say("cut short", cut=True), say("whole"))
    assert team.ask("go") == "whole"
    usage = team.get("/usage")
    assert (usage["calls"], usage["estimated_calls"], usage["input_tokens"]) == (2, 1, model.served["input_tokens"])


def test_a_dead_cli_gives_one_notice_and_a_message_sent_meanwhile_is_answered_once(team, model):
    others = set(team.site.clis())
    model.script(say("never seen whole", gate=threading.Event()), say("second"))
    team.send("one")
    wait_until(lambda: model.requests)
    team.send("two")
    [cli] = set(team.site.clis()) - others
    cli.kill()
    assert team.settle() == ["failed", "done"]
    assert sum("ended unexpectedly" in notice for notice in team.texts("system")) == 1
    assert team.texts("worker") == ["second"]


def test_a_missing_session_is_replaced_once_and_says_so(team, model):
    team.ask("remember the word quince")
    team.site.sql("UPDATE turns_seat SET session = gen_random_uuid() WHERE channel_id = %s", team.channel_id())
    assert team.ask("again") == "Hello"
    assert ["starts a new one" in notice for notice in team.texts("system")] == [True]
    assert "quince" in model.requests[-1].prompt


def test_a_changed_soul_applies_on_the_next_turn(team, model):
    team.ask("first words")
    team.site.sql(
        "UPDATE workers_worker SET soul = 'A new soul.' WHERE account_id IN (SELECT id FROM accounts_account WHERE slug = %s)",
        team.slug,
    )
    team.ask("second")
    assert "A new soul." in model.requests[-1].system and "first words" in model.requests[-1].history


def test_an_accounts_cap_holds(site, model):
    team, gate = Team(site, model, ("a", "b", "c"), account={"max_concurrent": 1}), threading.Event()
    model.script(say("slow reply", gate=gate))
    team.send("@a @b @c go")
    waiting = "SELECT 1 FROM turns_delivery d JOIN turns_seat s ON s.id = seat_id WHERE reason = 'account_busy' AND channel_id = %s"
    wait_until(lambda: len(site.sql(waiting, team.channel_id())) == 2 and model.requests)
    assert sorted(team.states()) == ["queued", "queued", "running"]
    gate.set()
    assert team.settle() == ["done"] * 3


def test_a_removed_persons_chain_does_nothing_more(team, model):
    member = team.invite()
    model.script(use("Write", file_path="a.txt", content="hi"))
    member.post(f"/p/{team.slug}/c/general/post/", text="write it")
    team.pending()
    team.api.delete(f"{team.path}/members/{member.email}")
    team.decide("allow")
    assert team.settle() == ["stopped"]
    assert not (team.workspace() / "a.txt").exists()


def test_a_deleted_project_is_gone_at_once_and_purged_by_a_job(team, model):
    model.script(use("Glob", pattern="*"))
    team.ask("hello")
    workspace, [(project,)] = (
        team.workspace(),
        team.site.sql("SELECT id FROM projects_project WHERE slug = %s", team.slug),
    )
    team.site.admin.post("/site/projects/do/delete/", id=project)
    assert team.api.get(team.path).status_code == 404
    wait_until(lambda: not team.site.sql("SELECT 1 FROM projects_project WHERE id = %s", project))
    assert not workspace.exists()
    assert team.site.sql("SELECT 1 FROM audit_entry WHERE project_id = %s", project)


def test_a_reply_that_ran_out_of_tokens_is_stored_whole(team, model):
    model.script(say("The first part, ", stop_reason="max_tokens"), say("and the rest."))
    assert team.ask("go") == "The first part, and the rest."


def test_an_approval_does_not_push_an_account_past_its_cap(site, model):
    team, gate = Team(site, model, ("a", "b"), account={"max_concurrent": 1}), threading.Event()
    write = use("Write", file_path="a.txt", content="hi")
    model.script(write, write, say("written"), worker="a")
    model.script(say("slow reply", gate=gate), worker="b")
    team.send("@a write")
    team.pending()
    team.send("@b talk")
    wait_until(lambda: model.requests_of("b"))
    team.decide("allow")
    assert team.states() == ["queued", "running"]
    gate.set()
    assert team.settle() == ["done", "done"] and (team.workspace("a") / "a.txt").exists()


def test_a_web_page_in_the_providers_place_costs_nothing(site, model):
    team = Team(site, model, account={"base_url": f"{model.url}/page"})
    assert "not a Messages API" in team.ask("hello")
    assert team.get("/usage")["calls"] == 0
