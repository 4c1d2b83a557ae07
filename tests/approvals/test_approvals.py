from datetime import timedelta

import pytest
from django.utils import timezone

from apps.approvals.actions import expire_calls
from apps.approvals.describing import render_call
from apps.approvals.models import ToolCall
from apps.audit.models import Entry
from apps.hosts.models import Host, PrivateAddress
from apps.projects.models import Project
from apps.workers.models import AllowedHost, Worker
from tests.projects.test_console import worker_form


@pytest.fixture
def seat(cast):
    cast.say("@dev go")
    return cast.claim("dev")


def decide(cast, call, who="member", decision="allow", **fields):
    return cast.api(who).send("post", f"/projects/shop/approvals/{call.pk}", decision=decision, **fields)


def run(seat, command="npm test"):
    return seat.request("Bash", command=command)


def allow(cast, seat, call, who="member", **fields):
    assert decide(cast, call, who, **fields).status_code == 200
    [(_, answer)] = seat.toolbox.judge.collect_decisions()
    assert answer.allow


def test_a_card_shows_the_command_for_whom_and_why(cast, seat):
    call = run(seat)
    page = cast["member"].get("/p/shop/c/general/").text
    assert all(part in page for part in ("on behalf of member", "Why it asks", "Bash(npm test)"))
    assert call.reason and "npm test" in call.reason


def test_a_card_hides_nothing():
    assert "\u202e" not in render_call("Bash", {"command": "echo \u202e; rm x"})
    assert "<script>" not in render_call("Write", {"file_path": "a", "content": "<script>" + "x" * 50_000 + "END"})
    assert "END" in render_call("Edit", {"file_path": "a", "old_string": "a", "new_string": "x\n" * 50_000 + "END"})


def test_once_is_once(cast, seat):
    allow(cast, seat, run(seat))
    assert run(seat).state == "pending"


@pytest.mark.parametrize("command", ["npm test", "$TOOL --check"])
def test_for_the_chain_lasts_for_that_chain_and_worker_only(cast, seat, command):
    allow(cast, seat, run(seat, command), scope="chain")
    assert run(seat, command).state == "allowed"
    seat.reply("@lead over to you")
    assert run(cast.claim("lead"), command).state == "pending"
    cast.say("@dev again")
    assert run(cast.claim("dev"), command).state == "pending"


def test_always_is_for_admins_and_adds_the_rule_that_was_shown(cast, seat):
    call = run(seat)
    assert decide(cast, call, scope="always").status_code == 403
    allow(cast, seat, call, "admin", scope="always")
    assert Worker.objects.get(handle="dev").allow_rules == "Bash(npm test)"
    assert Entry.objects.filter(action="worker.changed", person="admin@example.com").exists()
    assert (run(seat).state, run(seat, "npm publish").state) == ("allowed", "pending")
    assert decide(cast, run(seat, "$TOOL"), "admin", scope="always").status_code == 422


def test_a_grant_is_bound_to_the_exact_input_and_yields_to_a_new_deny_rule(cast, seat):
    for command in ("npm test", "npm run lint"):
        decide(cast, run(seat, command))  # No CLI hears of it, as when the turn is parked.
    Worker.objects.update(deny_rules="Bash(npm run:*)")
    states = [run(seat, command).state for command in ("npm test -- x", "npm run lint", "npm test", "npm test")]
    assert states == ["pending", "denied", "allowed", "pending"]


@pytest.mark.parametrize("clock_was_first", [True, False])
def test_expiry_denies_and_offers_retry_and_a_late_click_shows_the_real_state(cast, seat, clock_was_first):
    call = run(seat)
    assert timedelta(hours=23) < call.expires_at - timezone.now() <= timedelta(hours=24)
    ToolCall.objects.update(expires_at=timezone.now())
    if clock_was_first:
        expire_calls()
    late = decide(cast, call)
    assert late.status_code == 409 and "expired" in late.text
    assert "Retry" in cast["member"].get("/p/shop/c/general/").text
    assert cast["member"].get("/inbox/latest/").json()["count"] == 0


def test_a_project_can_reserve_approving_for_admins(cast, seat):
    Project.objects.update(admins_approve=True)
    call = run(seat)
    assert [cast[who].get("/inbox/latest/").json()["count"] for who in ("member", "admin")] == [0, 1]
    assert [decide(cast, call, who).status_code for who in ("member", "admin")] == [403, 200]


def test_every_decision_is_audited_without_the_input(cast, seat):
    Worker.objects.update(deny_rules="Bash(quince:*)")
    for command in ("echo quince", "quince", "npm quince"):
        call = run(seat, command)
    seat.request("quince")
    decide(cast, call, decision="deny", reason="quince")
    entries = Entry.objects.filter(target_type="approvals.toolcall").order_by("id")
    assert [(each.action.split(".")[1], each.worker) for each in entries] == [
        ("allowed", "dev"), ("denied", "dev"), ("asked", "dev"), ("denied", "dev"), ("denied", ""),
    ]  # fmt: skip
    assert "quince" not in str(list(entries.values()))
    assert "echo quince" in cast["member"].get("/p/shop/approvals/all/").text


def test_an_unknown_host_asks_and_always_remembers_it_for_the_project(cast, seat):
    allow(cast, seat, seat.connect("pypi.example"), "admin", scope="always")
    assert [each.address for each in AllowedHost.objects.all()] == ["pypi.example"]
    places = [("pypi.example", 80), ("pypi.example", 22), ("a.pypi.example", 443)]
    assert [seat.connect(*place).state for place in places] == ["allowed", "pending", "pending"]


@pytest.mark.parametrize("typed", ["*.Docs.example", " https://api.docs.example/path ", "API.docs.example.:443"])
def test_a_host_can_be_allowed_as_people_type_it_and_a_deny_rule_still_wins(cast, seat, typed):
    cast["admin"].post("/p/shop/web-access/add/", {"address": typed})
    assert seat.connect("api.docs.example").state == "allowed"
    Worker.objects.update(deny_rules="WebFetch(domain:*.docs.example)")
    assert seat.connect("api.docs.example").state == "denied"


@pytest.mark.parametrize("typed", ["*", "*.com", "a b", "host:99999", "http://"])
def test_what_is_no_host_is_refused(cast, typed):
    assert "Give a host" in cast["admin"].post("/p/shop/web-access/add/", {"address": typed}).text


def test_a_private_address_is_denied_even_at_full_until_a_site_admin_lists_it(cast, seat):
    Worker.objects.update(autonomy="full")
    assert [seat.connect(host, 8080).state for host in ("127.0.0.2", "localhost", "::1")] == ["denied"] * 3
    PrivateAddress.objects.create(address="127.0.0.2:8080")
    assert (seat.connect("127.0.0.2", 8080).state, seat.connect("127.0.0.2", 8081).state) == ("allowed", "denied")


def test_only_a_site_admin_enters_a_private_mcp_server_and_its_credential_stays_put(cast):
    form = {"slug": "docs", "url": "http://127.0.0.2:9/mcp", "header": "Authorization", "secret": "Bearer quince"}
    assert "private address" in cast["admin"].post("/p/shop/mcp-servers/add/", form).text
    page = cast["owner"].post("/p/shop/mcp-servers/add/", form, follow=True)
    moved = cast["admin"].post(
        f"{page.request['PATH_INFO']}edit/", {**form, "url": "https://other.example", "secret": ""}
    )
    assert "enter this again" in moved.text
    assert "quince" not in page.text + moved.text + str(list(Entry.objects.values()))


def test_full_is_turned_on_only_in_the_form_past_its_warning(cast):
    url, form = "/p/shop/workers/add/", worker_form(cast, autonomy="full")
    assert "read the warning" in cast["admin"].post(url, form).text
    cast["admin"].post(url, {**form, "warned_of_full": "on"})
    assert Worker.objects.get(handle="qa").autonomy == "full"


def test_a_mistyped_rule_is_refused_with_its_line(cast):
    response = cast["admin"].post("/p/shop/workers/add/", worker_form(cast, deny_rules="Read(.env)\r\n\r\nBsh(rm:*)"))
    assert "3" in response.context["form"].errors["deny_rules"][0]


@pytest.mark.parametrize(
    ("fields", "command", "verdict"),
    [
        ({}, "cd sub && git status", "allow"),
        ({}, "npm test", "ask"),
        ({"autonomy": "auto"}, "npm test && git commit -am x", "allow"),
        ({"autonomy": "auto"}, "ls; rm a.txt", "deny"),
        ({"rules": {"allow": ["Bash(npm:*)"], "deny": ["Bash(npm publish:*)"]}}, "env npm publish", "deny"),
        ({"tools": ["Read"]}, "ls", "deny"),
    ],
)
def test_the_api_judges_a_command_without_running_it(cast, fields, command, verdict):
    cast.api("admin").send("post", "/projects/shop/workers", handle="qa", name="QA", role="x", account="main", **fields)
    answer = cast.api("member").send("post", "/projects/shop/workers/qa/check", command=command).json()
    assert answer["verdict"] == verdict and answer["reason"]


def test_a_project_can_turn_deleting_into_a_question(cast):
    Worker.objects.update(autonomy="auto")
    Project.objects.update(asks_before_deleting=True)
    assert (
        cast.api("member").send("post", "/projects/shop/workers/dev/check", command="rm a").json()["verdict"] == "ask"
    )


def test_a_host_caps_its_running_turns(cast, seat):
    Host.objects.update(max_turns=1)
    cast.say("@lead go")
    assert cast.claim("lead") is None
    assert "free place on its host" in cast["member"].get("/p/shop/c/general/").text
    run(seat)  # A turn that waits for a person holds no place.
    assert cast.claim("lead")
