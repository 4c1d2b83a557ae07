"""`agentroom up` and the other commands."""

import os
import signal
import socket
import stat
import subprocess
import sys

import httpx2
import psutil
import pytest

from agentroom.programs import list_programs
from tests.support.site import Team, wait_until


def are_gone(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_alive, processes))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_up_and_it_starts_again(make_site, model, number):
    site = make_site(name="a folder with spaces, and a name too long for any socket to be inside it" * 2).start()
    team = Team(site, model)
    team.ask("hello")
    children = site.processes()
    assert {"postgres", "valkey-server", "claude"} <= {child.name() for child in children}
    site.process.send_signal(number)
    assert site.process.wait(30) == (0 if number == signal.SIGINT else -number)
    wait_until(lambda: are_gone(children), 10)
    assert site.run("token", "admin@example.com").stdout.startswith("ar_")  # It starts a database for itself.
    site.start()
    assert team.texts("worker") == ["Hello"]
    assert "Traceback" not in site.log


def test_a_second_up_is_refused(site):
    result = site.run("up", "--port", "0", check=False)
    assert result.returncode == 1 and "already running" in result.stderr
    assert site.installation.public_url == site.url


def test_defaults_are_private(site):
    assert stat.S_IMODE(site.installation.secrets_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(site.installation.folder.stat().st_mode) == 0o700
    ours = [each for each in site.processes() if each.name() in ("postgres", "valkey-server")]
    assert not [each for process in ours[:2] for each in process.net_connections("tcp")]
    assert {each.laddr.ip for each in psutil.Process(site.process.pid).net_connections("tcp")} == {"127.0.0.1"}
    with socket.socket(socket.AF_UNIX) as valkey:
        valkey.connect(str(site.installation.sockets / "valkey"))
        valkey.sendall(b"PING\r\n")
        assert b"NOAUTH" in valkey.recv(100)
    assert httpx2.get(site.url, headers={"Host": "other.example"}, trust_env=False).status_code == 400


def test_an_oversized_body_is_refused_before_it_is_sent(site):
    with socket.create_connection(("127.0.0.1", site.port), timeout=10) as client:
        client.sendall(b"POST /sign-in/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert b" 413 " in client.recv(200)


def test_doctor_reports_the_isolation(site):
    assert "Sandboxed" in site.run("doctor").stdout


def test_commands_explain_bad_input(site, make_site):
    assert site.token
    assert "already has this address" in site.run("user", "add", "ADMIN@example.com", check=False).stderr
    assert "No active person" in site.run("token", "nobody@example.com", check=False).stderr
    assert "no path" in site.run("up", "--public-url", "example.com/x", check=False).stderr
    empty = make_site()
    empty.folder.mkdir()
    assert "There is no installation" in empty.run("token", "a@example.com", check=False).stderr
    assert "Cannot listen" in empty.run("up", "--port", str(site.port), check=False).stderr
    assert empty.run("doctor", check=False).returncode == 1


def test_the_public_url_sets_hosts_cookies_origins_and_links(make_site):
    site = make_site("--public-url", "https://Agents.example.com:443/").start()
    assert site.setup_link.startswith("https://agents.example.com/setup/")
    assert site.admin_link.startswith("https://agents.example.com/password/")
    proxied = {"Host": "agents.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
    page = httpx2.get(f"{site.url}/sign-in/", headers=proxied, trust_env=False)
    assert "Secure" in page.headers["set-cookie"] and "strict-transport-security" in page.headers
    token = page.headers["set-cookie"].split(";")[0].split("=")[1]
    for origin, status in (("https://agents.example.com", 200), ("https://other.example.com", 403)):
        headers = {**proxied, "Origin": origin, "Cookie": f"agentroom_csrf={token}", "X-CSRFToken": token}
        assert httpx2.post(f"{site.url}/sign-in/", headers=headers, trust_env=False).status_code == status


def test_two_urls_switch_to_outside_servers(site, make_site, model):
    site.sql(f"CREATE DATABASE outside_{os.getpid()}")
    database = site.installation.database_url.replace("@/postgres", f"@/outside_{os.getpid()}")
    other = make_site(env={"AGENTROOM_DATABASE_URL": database}).start()
    assert Team(other, model).ask("hello") == "Hello"
    assert not other.installation.postgres.exists()
    wrong = make_site(env={"AGENTROOM_DATABASE_URL": database, "AGENTROOM_REDIS_URL": "unix:///nonexistent"})
    wrong.folder.mkdir()
    assert "AGENTROOM_REDIS_URL does not answer" in wrong.run("up", "--port", "0", check=False).stderr


def test_macos_gets_no_linux_only_program():
    assert {spec.split()[0] for spec in list_programs("darwin")} == {"postgresql", "valkey-server", "ripgrep"}


def test_where_no_sandbox_can_start_turns_are_refused_until_an_admin_allows_them(tmp_path):
    """In a network namespace of its own, since the CLI runs unconfined here."""
    command = [sys.executable, "-m", "tests.system.without_sandbox", str(tmp_path)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
