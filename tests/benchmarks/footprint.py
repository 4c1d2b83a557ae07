import time
from statistics import median

import httpx2
import psutil

from tests.benchmarks import report, time_once
from tests.support.site import Team


def measure(site, model):
    team = Team(site, model)
    assert site.admin
    with httpx2.Client(trust_env=False) as client:

        def time_start():
            site.stop()
            return time_once(lambda: client.get(f"{site.start(healthy=False).url}/sign-in/").raise_for_status())

        report("Restart → first page", f"{median(time_start() for _ in range(3)) / 1000:.1f} s", "≤ 2.3 s")
    site.admin.http.get(f"/p/{team.slug}/").raise_for_status()
    time.sleep(5)
    total = sum(each.memory_full_info().pss for each in [psutil.Process(site.process.pid), *site.processes()])
    report("Idle memory of all processes (PSS)", f"{total / 2**20:.0f} MB", "≤ 350 MB")
