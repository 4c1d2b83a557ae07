"""Runs the product as an ordinary user on a machine that allows no user namespaces, with only loopback."""

import os
import sys

import httpx2

from agentroom.programs import find_prefix
from apps.runner.bubblewrap import find_bubblewrap
from tests.support.model import Model, say, use
from tests.support.site import Site, Team, wait_until


def check(folder):
    site = Site(folder).start(healthy=False)
    try:
        with Model() as model:
            team = Team(site, model, autonomy="auto")
            assert "no sandbox can start" in team.ask("hello") and not model.requests
            assert httpx2.get(f"{site.url}/healthz", trust_env=False).status_code == 503
            assert "No sandbox can start" in site.run("doctor", check=False).stdout

            [(host,)] = site.sql("SELECT id FROM hosts_host")
            site.admin.post(f"/site/hosts/{host}/edit/", runs_unisolated="on", max_turns=5)
            assert "NOT ISOLATED" in site.run("doctor").stdout
            model.script(use("Write", file_path="a.txt", content="hi"), say("written"))
            team.send("write")
            [cli] = team.pending() and site.clis()  # Auto counts as Manual here.
            gateway = cli.environ()["ANTHROPIC_BASE_URL"]
            assert httpx2.post(f"{gateway}/v1/messages", json={}, trust_env=False).status_code == 403
            team.decide("allow")
            assert team.settle() == ["failed", "done"] and (team.workspace() / "a.txt").exists()
            wait_until(lambda: not site.clis())
    finally:
        site.stop()
        print(site.log)


if __name__ == "__main__":
    if sys.argv[-1] == "inside":
        check(sys.argv[1])
    else:
        bwrap = find_bubblewrap(find_prefix()).program
        confined = ["--unshare-user", "--disable-userns", "--uid", "65534", "--gid", "65534", "--unshare-net"]
        itself = [sys.executable, "-m", "tests.system.without_sandbox", sys.argv[1], "inside"]
        os.execv(bwrap, [bwrap, *confined, "--die-with-parent", "--dev-bind", "/", "/", *itself])
