import subprocess
import sys
import threading
import time
from statistics import median

from agentroom.programs import find_prefix
from apps.runner.bubblewrap import find_bubblewrap
from tests.benchmarks import report, time_once
from tests.support.model import say
from tests.support.site import Team, wait_until


def time_bare_cli():
    isolated = [find_bubblewrap(find_prefix()).program, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/"]
    return float(subprocess.check_output([*isolated, sys.executable, "-m", "tests.benchmarks.bare"]))


def time_reply(team):
    """As a script sees it: from before its POST until its waiting GET has the reply."""
    time.sleep(0.1)
    return time_once(lambda: team.messages(after=team.send("Hello")["seq"], wait=30)[0])


def time_cold_reply(team):
    for cli in team.site.clis():
        cli.terminate()
    wait_until(lambda: not team.site.clis())
    return time_reply(team)


def time_stop(team):
    calls, gate = len(team.model.requests), threading.Event()
    team.model.script(say("a slow reply", gate=gate))
    team.send("Go")
    wait_until(lambda: len(team.model.requests) > calls)
    turn = team.get("/turns", limit=1)[0]["id"]
    elapsed = time_once(lambda: team.create(f"{team.path}/turns/{turn}/stop"))
    gate.set()
    return elapsed


def measure(site, model):
    team = Team(site, model, ("lead", "dev", "reviewer"))
    time_reply(team)
    warm = median(time_reply(team) for _ in range(30))
    bare = time_bare_cli()
    cold = median(time_cold_reply(team) for _ in range(11))
    report("Bare `claude -p --resume`", f"{bare:.0f} ms")
    report("Message sent → reply received, warm seat", f"{warm:.0f} ms, {warm / bare:.2f} × bare", "≤ 0.5 × bare")
    report("The same, cold seat", f"{cold:.0f} ms, {cold / bare:.2f} × bare", "≤ 1.8 × bare")
    sizes = [request.size for request in model.requests]
    report("First model request", f"{sizes[0] / 1000:.1f} KB", "≤ 28 KB")
    growth = (sizes[30] - sizes[0]) / 30 - 2 * len("Hello")
    report("Growth per follow-up, beyond the messages' text", f"{growth:.0f} B", "≤ 600 B")
    report("Stop pressed → turn ended", f"{median(time_stop(team) for _ in range(9)):.0f} ms", "≤ 200 ms")
    time.sleep(2)  # The clock completes the calls of stopped turns.
    report("Recorded tokens ÷ served tokens", f"{sum(team.usage().values()) / model.served.total():.4f}", "exactly 1")
