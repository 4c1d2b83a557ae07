"""Routing, team tools and files, through the real CLI."""

import threading
from itertools import count

from tests.support.model import room, say, use
from tests.support.site import Team, wait_until


def test_twenty_workers_race_for_one_task_and_one_wins(site, model):
    handles = [f"w{number}" for number in range(20)]
    team, gate = Team(site, model, handles), threading.Event()
    team.create(f"{team.path}/tasks", title="The prize")
    for handle in handles:
        model.script(say("Ready now", gate=gate, then=room("claim_task", id=1)), say("Over"), worker=handle)
    team.send("@all race")
    wait_until(lambda: len(model.requests) == 20, 90)
    gate.set()
    assert team.settle(90) == ["done"] * 20
    winners = [request.worker for request in model.requests if "It is yours" in request.result]
    assert [task["assignee"] for task in team.get("/tasks")] == winners
    assert sum(f"belongs to @{winners[0]}" in request.result for request in model.requests) == 19


def test_two_workers_who_always_mention_each_other_stop_at_the_limit(site, model):
    team, numbers = Team(site, model, ("a", "b")), count()
    site.sql("UPDATE projects_project SET chain_turns = 4 WHERE slug = %s", team.slug)
    model.script(lambda request: say(f"@a @b round {next(numbers)}", repeat=True))
    team.send("go")
    assert team.settle() == ["done"] * 4 and len(team.texts("system")) == 1


def test_every_team_tool_is_offered_and_none_needs_approval(team, model):
    model.script(room("post_message", text="Starting"), room("list_tasks"), room("read_channel"), say("Done"))
    team.ask("go")
    names = "post_message ask_user read_channel list_tasks create_task claim_task complete_task"
    assert {f"mcp__room__{name}" for name in names.split()} <= model.requests[0].tools
    assert team.texts("worker") == ["Starting", "Done"] and "Starting" in model.requests[-1].result


def test_a_worker_reads_an_attachment_and_attaches_only_its_own_files(team, model):
    def read_it(request):
        return use("Read", file_path=request.prompt.split('path="')[1].split('"')[0])

    model.script(read_it, say("Read"))
    team.api.post(f"{team.path}/channels/general/files", files={"files": ("ghi chú.txt", "xin chào".encode())})
    assert team.settle() == ["done"] and "xin chào" in model.requests[-1].result

    content = bytes(range(256)) * 4 * 25 * 1024
    (team.workspace() / "out.bin").write_bytes(content)
    (team.workspace() / "link").symlink_to(team.site.installation.secrets_file)
    paths = ["link", "../home/.claude.json", "/etc/passwd", ".", "out.bin"]
    model.script(*(room("post_message", text="Here", files=[path]) for path in paths), say("Sent"))
    team.ask("send it")
    [file] = [file for message in team.messages("worker") for file in message["files"]]
    assert team.api.get(f"{team.path}/channels/general/files/{file['id']}").content == content


def test_new_starts_a_fresh_cli_session(team, model):
    team.ask("first")
    team.ask("second")
    team.send("/new")
    team.ask("third")
    team.ask("fourth")
    sessions = [request.headers["X-Claude-Code-Session-Id"] for request in model.requests]
    assert sessions[0] == sessions[1] != sessions[2] == sessions[3]
    assert "Hand-over" in model.requests[2].prompt


def test_a_guests_turn_has_no_tools_even_if_the_model_calls_one(team, model):
    guest = team.invite("guest")
    team.api.put(f"{team.path}/channels/general/participants/{guest.email}", json={"may_address": True})
    model.script(use("Bash", command="touch x"), say("I cannot"))
    guest.post(f"/p/{team.slug}/c/general/post/", text="run something")
    assert team.settle() == ["done"]
    assert not model.requests[0].tools - {"DeferredToolPlaceholder"} and not team.get("/approvals")
    assert not list(team.workspace().iterdir())
