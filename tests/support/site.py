"""A real installation under `agentroom up`, used from outside as a person or a script would."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

import httpx2
import psutil
import psycopg
from websockets.sync.client import connect

from agentroom.installation import Installation
from agentroom.programs import find_prefix
from tests.support.model import KEY

PASSWORD = "a long test password"
SERVER_MARKER = "server-variable-marker"
COMMAND = [sys.executable, "-m", "agentroom"]
_numbers = count(1)


def wait_until(probe, seconds=30, every=0.03):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} s"
        time.sleep(every)
    return found


class Site:
    def __init__(self, folder, *options, command=COMMAND, env=None):
        self.folder, self.options, self.command = Path(folder), options, command
        self.installation = Installation(self.folder / "data")
        self.log_file = self.folder / "up.log"
        self.port = 0
        # Explicit, so that nothing of the machine that runs the tests reaches the product.
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "AGENTROOM_DATA_DIR": str(self.installation.folder),
            "AGENTROOM_CACHE_DIR": str(find_prefix().parent),
            "SERVER_MARKER": SERVER_MARKER,
            **(env or {}),
        }

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self, *, healthy=True):
        self.folder.mkdir(parents=True, exist_ok=True)
        before = len(self.log)
        with self.log_file.open("a") as log:
            command = [*self.command, "up", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)

        def has_greeted():
            assert self.process.poll() is None, self.log
            return "AgentRoom is at" in self.log[before:]

        wait_until(has_greeted, 90, every=0.01)
        sockets = psutil.Process(self.process.pid).net_connections("tcp")
        self.port = next(each.laddr.port for each in sockets if each.status == "LISTEN")
        self.url = f"http://127.0.0.1:{self.port}"
        if healthy:
            self.wait_healthy()
        return self

    def wait_healthy(self):
        wait_until(lambda: httpx2.get(f"{self.url}/healthz", trust_env=False, timeout=30).status_code == 200)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()

    @property
    def log(self):
        return self.log_file.read_text() if self.log_file.exists() else ""

    @property
    def setup_link(self):
        return re.findall(r"http\S+/setup/\S+", self.log)[-1]

    def run(self, *arguments, check=True):
        result = subprocess.run(
            [*self.command, *arguments], env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def pid_of(self, service):
        return int((self.installation.sockets / f"{service}.pid").read_text())

    def kill(self, service, number=signal.SIGKILL):
        os.killpg(self.pid_of(service), number)

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def clis(self):
        found = []
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                if process.name() == "claude":
                    found.append(process)
        return found

    def sql(self, statement, *parameters):
        with psycopg.connect(self.installation.database_url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def connect(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx2.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False)

    @cached_property
    def admin_link(self):
        return self.run("user", "add", "admin@example.com", "--site-admin").stdout.strip()

    @cached_property
    def token(self):
        assert self.admin_link
        return self.run("token", "admin@example.com").stdout.strip()

    @cached_property
    def api(self):
        return self.connect(self.token)

    @cached_property
    def admin(self):
        return Visitor(self, "admin@example.com", self.admin_link)


class Visitor:
    """Someone who has followed their invitation, with a browser's cookies but no browser."""

    def __init__(self, site, email, link):
        self.site, self.email = site, email
        self.http = httpx2.Client(base_url=site.url, follow_redirects=True, timeout=60, trust_env=False)
        form = self.http.get(re.sub(r"^https?://[^/]+", "", link))
        assert self.post(form.url, password1=PASSWORD, password2=PASSWORD).status_code == 200

    def post(self, url, /, files=None, **data):
        headers = {"X-CSRFToken": self.http.cookies["agentroom_csrf"]}
        return self.http.post(url, data=data, files=files, headers=headers)

    @property
    def cookies(self):
        return [{"name": name, "value": value, "url": self.site.url} for name, value in self.http.cookies.items()]

    def listen(self, project, query="", origin=None):
        cookie = {"Cookie": f"agentroom_session={self.http.cookies['agentroom_session']}"}
        url = f"{self.site.url.replace('http', 'ws')}/p/{project}/live?{query}"
        return connect(url, origin=origin or self.site.url, additional_headers=cookie, proxy=None, max_size=None)


class Team:
    """A new project whose first worker is the coordinator."""

    def __init__(self, site, model, handles=("dev",), *, account=None, **worker):
        self.site, self.model, self.api = site, model, site.api
        self.slug = f"team-{next(_numbers)}"
        self.path = f"/projects/{self.slug}"
        self.create("/projects", slug=self.slug, name=self.slug.title())
        fields = {"runtime": "claude", "api_key": KEY, "base_url": model.url, **(account or {})}
        self.create("/accounts", slug=self.slug, projects=[self.slug], **fields)
        for handle in handles:
            self.hire(handle, coordinator=handle == handles[0], **worker)

    def create(self, path, **body):
        reply = self.api.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **query):
        reply = self.api.get(self.path + path, params=query)
        assert reply.is_success, reply.text
        return reply.json().get("items", reply.json())

    def hire(self, handle, **fields):
        fields = {"name": handle.title(), "role": "Helps", "account": self.slug, **fields}
        return self.create(f"{self.path}/workers", handle=handle, **fields)

    def invite(self, role="member"):
        email = f"{role}{next(_numbers)}@example.com"
        link = self.api.put(f"{self.path}/members/{email}", json={"role": role}).json()["invitation"]
        return Visitor(self.site, email, link)

    def open_channel(self, slug, **fields):
        return self.create(f"{self.path}/channels", slug=slug, name=slug, **fields)["slug"]

    def send(self, text, channel="general", **fields):
        return self.create(f"{self.path}/channels/{channel}/messages", text=text, **fields)

    def messages(self, kind=None, channel="general", **query):
        found = self.get(f"/channels/{channel}/messages", limit=500, **query)
        return [message for message in found if kind in (None, message["author"]["kind"])]

    def texts(self, kind, channel="general"):
        return [message["text"] for message in self.messages(kind, channel)]

    def states(self):
        return [turn["state"] for turn in reversed(self.get("/turns", limit=500))]

    def settle(self, seconds=30):
        """Waits until no turn is under way, and gives the state of each."""
        wait_until(lambda: not {"queued", "running", "waiting"} & set(self.states()), seconds)
        return self.states()

    def ask(self, text, channel="general"):
        """What was written in answer."""
        seq = self.send(text, channel)["seq"]
        self.settle()
        return self.messages(channel=channel, after=seq)[-1]["text"]

    def pending(self, number=1):
        return wait_until(lambda: len(found := self.get("/approvals", state="pending")) >= number and found)[-1]

    def decide(self, decision="allow", **fields):
        return self.create(f"{self.path}/approvals/{self.pending()['id']}", decision=decision, **fields)

    def channel_id(self, slug="general"):
        query = "SELECT c.id FROM chat_channel c JOIN projects_project p ON p.id = project_id WHERE p.slug = %s AND c.slug = %s"
        return self.site.sql(query, self.slug, slug)[0][0]

    def workspace(self, handle="dev", channel="general"):
        query = "SELECT key FROM turns_seat s JOIN workers_worker w ON w.id = worker_id WHERE channel_id = %s AND handle = %s"
        [(key,)] = self.site.sql(query, self.channel_id(channel), handle)
        return self.site.installation.seats / str(key) / "workspace"

    def set_repository(self, **fields):
        """Gives its state once it is no longer cloning."""
        reply = self.api.put(f"{self.path}/repository", json=fields)
        assert reply.is_success, reply.text
        return wait_until(lambda: (found := self.get("/repository"))["state"] != "cloning" and found, 120)

    def usage(self):
        return {name: value for name, value in self.get("/usage").items() if name in self.model.served}
