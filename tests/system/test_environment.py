"""A Node and Python repository, with a toolchain, a registry, a database and secrets."""

import io
import json
import socket
import subprocess
import tarfile
from contextlib import closing

import pytest

from agentroom.programs import find_prefix
from tests.prepare import fetch_test_programs
from tests.support.git import commit
from tests.support.model import room, say, use
from tests.support.site import wait_until
from tests.support.web import Web
from tests.system.test_repositories import act, equip, find_branch, look, work

SECRET = "database-marker-password"
FILES = {
    ".gitignore": "node_modules/\npackage-lock.json\n",
    "web/package.json": json.dumps({"scripts": {"test": "node test.js"}, "dependencies": {"answer": "1.0.0"}}),
    "web/test.js": 'require("assert").equal(require("answer"), 42); console.log("node passed");',
    "api/test_db.py": """
import os, socket, unittest

class Database(unittest.TestCase):
    def test_signs_in(self):
        with socket.create_connection(("127.0.0.1", 6400)) as database:
            database.sendall(f"AUTH {os.environ['DB_PASSWORD']}\\r\\n".encode())
            self.assertEqual(database.recv(9), b"+OK\\r\\n")
""",
}
TESTS = "npm --prefix web test\npython3 -B -m unittest discover -s api\necho $DB_PASSWORD"


@pytest.fixture
def registry():
    manifest, archive = {"name": "answer", "version": "1.0.0"}, io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, text in {"package.json": json.dumps(manifest), "index.js": "module.exports = 42;"}.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    with Web() as web:
        version = {**manifest, "dist": {"tarball": f"http://{web.address}/answer.tgz"}}
        listing = {"name": "answer", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        web.files = {"/answer": json.dumps(listing).encode(), "/answer.tgz": archive.getvalue()}
        yield web


@pytest.fixture
def database(tmp_path):
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    options = ["--bind", "127.0.0.1", "--port", str(port), "--requirepass", SECRET, "--save", ""]
    with subprocess.Popen(
        [find_prefix() / "bin/valkey-server", *options], cwd=tmp_path, stdout=subprocess.DEVNULL
    ) as server:
        yield port
        server.kill()


def test_a_worker_installs_a_package_and_passes_a_node_and_a_python_test(
    make_site, model, tmp_path, registry, database
):
    site = make_site(env={"AGENTROOM_TOOLCHAINS": str(fetch_test_programs())}).start()
    team = equip(
        site,
        model,
        path=str(commit(tmp_path / "repo", FILES)),
        setup_command="cd web && npm install",
        test_command=TESTS,
    )
    admin, pages = site.admin, f"/p/{team.slug}/environment"
    assert "node, npm" in site.run("doctor").stdout
    admin.post("/site/private-addresses/add/", address=registry.address)
    admin.post(f"/p/{team.slug}/web-access/add/", address=registry.address)
    admin.post(f"{pages}/settings/add/", kind="variable", name="DB_PASSWORD", value=f"{SECRET}\r\n", masked="on")
    npmrc = f"registry=http://{registry.address}/\r\naudit=false\r\nupdate-notifier=false\r\n"
    admin.post(f"{pages}/settings/add/", kind="file", name="web/.npmrc", value=npmrc)
    service = {"slug": "db", "host": "localhost", "inner_port": 6400}
    assert "own servers" in admin.post(f"{pages}/services/add/", **service, port=site.port).text
    admin.post(f"{pages}/services/add/", **service, port=database)

    output = work(team, f"set -e\n{TESTS}\ngit status --short\ngit commit -q --allow-empty -m Empty")
    assert "node passed" in output and "\nOK" in output and output.endswith(SECRET)
    fetched = len(registry.seen)
    assert "node passed" in work(team, "rm -r web/node_modules; cd web; npm ci --offline && npm test")
    assert len(registry.seen) == fetched

    model.script(
        use("Bash", command=f"echo {SECRET}"), room("post_message", text=f"It is {SECRET}"), say(f"Again: {SECRET}")
    )
    assert team.ask("tell me") == "Again: ••••••"
    admin.post(f"{pages}/check/")
    log = wait_until(lambda: "Running" not in (page := look(team, "environment/")) and page, 60, every=0.3)
    assert "Passed" in log and "node passed" in log
    assert SECRET not in log + str(team.messages()) + look(team, "approvals/all/") + look(team, "audit/")

    work(team, "echo 'throw 1' > web/test.js; git commit -qam Break")
    branch = find_branch(team)
    act(team, branch, "check")
    wait_until(lambda: "Failed" in look(team, f"changes/{branch['id']}/"), 60, every=0.3)


def test_a_failed_set_up_is_reported_once_and_a_guest_gets_no_checkout_or_variable(site, model, tmp_path):
    team = equip(site, model, path=str(commit(tmp_path, {"a": "a"})), setup_command="echo no compiler; exit 3")
    site.admin.post(f"/p/{team.slug}/environment/settings/add/", kind="variable", name="A", value=SECRET)
    assert [team.ask("hello"), team.ask("again")] == ["Hello"] * 2
    assert ["no compiler" in notice for notice in team.texts("system")] == [True]
    guest = team.invite("guest")
    team.api.put(f"{team.path}/channels/general/participants/{guest.email}", json={"may_address": True})
    guest.post(f"/p/{team.slug}/c/general/post/", text="@qa hello")
    team.settle()
    seat = team.workspace("qa").parent
    assert not list((seat / "workspace").iterdir()) and not (seat / "given/variables").read_text()


def test_the_demo_command_needs_no_key_and_no_running_site(make_site):
    site = make_site()
    site.folder.mkdir()
    assert "The test on dev/task-1: Passed" in site.run("demo").stdout
    assert site.start().setup_link
