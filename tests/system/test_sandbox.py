"""What a worker's shell can and cannot reach. Every address tried here is a server of this test's own."""

import json
from pathlib import Path

from tests.support.model import KEY, say, use
from tests.support.site import SERVER_MARKER, wait_until


def run_in_shell(team, command):
    team.model.script(use("Bash", command=command), say("ran"))
    team.send("@dev run it")
    team.decide("allow")
    assert team.settle()[-1] == "done"
    return team.model.requests[-1].result


def connect(host_and_port):
    return f"(exec 3<>/dev/tcp/{host_and_port}) 2>/dev/null && echo OPEN || echo closed"


def test_the_shell_sees_no_key_and_no_server_variable(team):
    secrets = team.site.installation.secrets
    output = run_in_shell(team, "{ env; cat /proc/*/environ /proc/*/cmdline; } | tr '\\0' '\\n' | sort -u | cut -c-200")
    assert "ANTHROPIC_BASE_URL" in output
    for secret in (KEY, SERVER_MARKER, "AGENTROOM_", secrets.postgres, secrets.valkey, secrets.signing):
        assert secret not in output
    assert not any(KEY.encode() in file.read_bytes() for file in team.workspace().parent.rglob("*") if file.is_file())


def test_the_shell_sees_no_data_folder_no_home_and_no_other_seat(team):
    team.hire("other")
    team.ask("@other hello")
    (team.workspace("other") / "other-seat-marker").touch()
    installation = team.site.installation
    hidden = [
        installation.folder,
        installation.sockets,
        Path.home() / ".cache",
        Path(__file__),
        team.workspace("other"),
    ]
    look = "find / \\( -path /proc -o -path /usr \\) -prune -o \\( -name other-seat-marker -o -name secrets.json \\) -print"
    output = run_in_shell(team, f"ls -d /workspace {' '.join(map(str, hidden))} 2>/dev/null; {look} 2>/dev/null; true")
    assert output.split() == ["/workspace"]


def test_the_shell_can_write_only_its_own_folders(team):
    places = "/workspace $HOME /tmp /usr /etc /given /opt/agentroom /"
    output = run_in_shell(team, f"for place in {places}; do touch $place/x 2>/dev/null && echo $place; done; true")
    assert output.split() == ["/workspace", "/home/worker", "/tmp"]


def test_the_shell_has_no_route_to_our_servers(team, model):
    tries = [connect(f"127.0.0.1/{port}") for port in (team.site.port, model.server_port)]
    output = run_in_shell(
        team, f"{'; '.join(tries)}; tail -n +3 /proc/net/dev | cut -d: -f1; grep -c valkey /proc/net/unix; true"
    )
    assert output.split() == ["closed", "closed", "lo", "0"]


def test_the_gateway_judges_and_meters_the_shells_own_calls(team, model):
    def post(path, **body):
        text = json.dumps({"max_tokens": 1, "messages": [{"role": "user", "content": "x"}], **body})
        request = f"POST {path} HTTP/1.0\\r\\ncontent-length: {len(text)}\\r\\n\\r\\n{text}"
        return f"exec 3<>/dev/tcp/127.0.0.1/${{ANTHROPIC_BASE_URL##*:}}; printf '{request}' >&3; head -1 <&3 | cut -d' ' -f2"

    own = "claude-sonnet-5-6"
    calls = [
        post("/v1/messages", model="claude-opus-5-6"),
        post("/v1/files", model=own),
        post("/v1/messages", model=own),
    ]
    assert run_in_shell(team, "; ".join(calls)).split() == ["402", "404", "200"]
    assert team.usage() == model.served


def test_a_process_that_outlives_its_turn_ends_the_sandbox(team):
    others = set(team.site.clis())
    run_in_shell(team, "touch tidy")
    team.ask("again")
    [warm] = set(team.site.clis()) - others
    run_in_shell(team, "touch stray; setsid sleep 600 >/dev/null 2>&1 &")
    wait_until(lambda: warm not in team.site.clis())
    assert team.ask("and again") == "Hello"
    assert "touch tidy" in team.model.requests[-1].history


def test_no_process_has_a_secret_in_its_arguments(team):
    team.ask("hello")
    arguments = " ".join(" ".join(process.cmdline()) for process in team.site.processes() if process.is_running())
    for secret in (KEY, team.site.token, *vars(team.site.installation.secrets).values()):
        assert secret not in arguments
