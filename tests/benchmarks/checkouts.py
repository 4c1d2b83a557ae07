import os
import socket
from statistics import median
from uuid import uuid4

from apps.runner import protocol
from apps.runner.git import jobs
from tests.benchmarks import report, time_median, time_once
from tests.support.git import commit, git
from tests.support.site import Team


def run_job(site, job):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(site.installation.runner_socket))
        link.sendall(protocol.RunJob(job=job).encode())
        assert not protocol.EVENTS.validate_json(link.makefile().readline()).report.problem


def measure(site, model):
    files = {f"part{n % 40}/module{n % 900}/file{n}.py": f"value = {n}\n" * (20 + n % 200) for n in range(20_000)}
    source = commit(site.folder / "source", files)
    git(source, "-c", "gc.autoDetach=false", "repack", "-adq")
    team = Team(site, model)
    team.set_repository(path=str(source))
    [(project,)], who = site.sql("SELECT id FROM projects_project"), ("Someone", "someone@example.com")
    ours, plain = [], []
    for number in range(5):
        place = jobs.Place(project=project, channel=1, seat=uuid4(), handle="dev", base="main")
        job = jobs.Prepare(place=place, branch="work", moves=False, author=who, committer=who, files={})
        os.sync()
        ours.append(time_once(lambda: run_job(site, job)))  # noqa: B023
        os.sync()
        plain.append(time_once(lambda: git(source, "worktree", "add", "-q", site.folder / f"tree{number}")))  # noqa: B023
    result = f"{median(ours):.0f} ms, {median(ours) / median(plain):.2f} × `git worktree add`"
    report("New checkout of 20,000 files", result, "≤ 1.5 ×")
    team.ask("Hello")
    warm = time_median(lambda: team.messages(after=team.send("Hello")["seq"], wait=30)[0], 11)
    report("With that checkout: message sent → reply received, warm seat", f"{warm:.0f} ms")
