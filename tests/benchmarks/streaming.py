"""The time from the model sending a word until a browser's socket has it, with the CLI's own share included."""

import json
import re
import threading
import time
from statistics import quantiles

from tests.benchmarks import report
from tests.support.model import say
from tests.support.site import Team, wait_until

TURNS, WORDS, SECONDS_BETWEEN = 100, 30, 0.2


def measure(site, model):
    team, gate, sent, delays = Team(site, model, [f"w{number}" for number in range(TURNS)]), threading.Event(), {}, {}
    model.on_delta = lambda event: sent.setdefault(
        re.search(rb'"text": "(\S+)', event)[1].decode(), time.perf_counter()
    )

    def stream(request):
        words = " ".join(f"{request.worker}.{number}" for number in range(WORDS))
        # Spread out, as real turns are.
        return say(f"{words} end", gate=gate, delay=SECONDS_BETWEEN * (1 + int(request.worker[1:]) / 1000), repeat=True)

    model.script(stream)
    team.send("@all go")
    wait_until(lambda: len(model.requests) == TURNS, 300)
    time.sleep(5)
    with site.admin.listen(team.slug, f"channel={team.channel_id()}") as socket:
        gate.set()
        while len(delays) < TURNS * (WORDS - 10):
            for word in json.loads(socket.recv(60)).get("text", "").split():
                if word != "end" and 5 <= int(word.partition(".")[2]) < WORDS - 5:
                    delays.setdefault(word, time.perf_counter())
    cuts = quantiles((max(0, heard - sent[word]) * 1000 for word, heard in delays.items()), n=20)
    report(
        "100 streaming turns, 5 words a second each: delay p50, p95", f"{cuts[9]:.0f}, {cuts[18]:.0f} ms", "p95 ≤ 25 ms"
    )
    team.settle(120)
