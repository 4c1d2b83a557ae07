"""The runner's repository jobs, after a worker has left its checkout in a bad state."""

from contextlib import nullcontext
from uuid import uuid4

import pytest

from agentroom.programs import find_prefix
from apps.runner.bubblewrap import find_bubblewrap
from apps.runner.config import HostConfig
from apps.runner.git import jobs
from apps.runner.git.checkouts import Checkouts
from apps.runner.git.process import run
from tests.support.git import commit, git
from tests.support.loops import finish


class Seat:
    def __init__(self, folder):
        self.source = commit(folder / "source", {"a.txt": "one\n", ".npmrc": "public\n", ".gitignore": "cache/\n"})
        config = HostConfig(socket=folder / "socket", seats=folder / "seats", programs=find_prefix())
        self.checkouts = Checkouts(config, find_bubblewrap(find_prefix()).program, lambda *_, **__: nullcontext())
        self.place = jobs.Place(project=1, channel=1, seat=uuid4(), handle="dev", base="main")
        self.workspace = config.folders(self.place.seat).workspace

    def run(self, kind, **fields):
        return finish(self.checkouts.carry_out(kind(place=self.place, **fields)))

    def fetch(self):
        job = jobs.Fetch(project=1, source=jobs.Source(location=str(self.source)), base="main")
        assert not finish(self.checkouts.carry_out(job)).problem

    def prepare(self, branch, *, moves=True, files=None, **fields):
        self.fetch()
        name = ("Dev", "dev@example.com")
        report = self.run(
            jobs.Prepare, branch=branch, moves=moves, author=name, committer=name, files=files or {}, **fields
        )
        assert not report.problem
        return report

    def shell(self, line):
        """As the worker would."""
        start, env = self.checkouts._confine(self.place, writable=True)
        return finish(run([*start, "/bin/sh", "-c", line], env, cwd=self.workspace)).decode().strip()


@pytest.fixture
def seat(tmp_path):
    return Seat(tmp_path)


@pytest.mark.parametrize(
    "line", ["git remote remove origin", "git remote set-url team /nowhere", "touch .git/index.lock"]
)
def test_a_checkout_moves_on_in_spite_of_its_remotes_or_a_stale_lock(seat, line):
    seat.prepare("task-1")
    seat.shell(f"echo two > a.txt; {line}")
    assert seat.prepare("task-2").branch == "task-2"
    assert seat.shell("git show task-1:a.txt") == "two"


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_checkout_with_conflicts_stays_and_says_why(seat, how):
    seat.prepare("task-1")
    commit(seat.source, {"a.txt": "theirs\n"})
    seat.fetch()
    seat.shell(f"echo ours > a.txt; git commit -qam Ours; git fetch -q origin; ! git {how} origin/main")
    report = seat.prepare("task-2")
    assert report.has_stayed and "conflicts" in report.text
    assert "<<<<" in seat.shell("cat a.txt")


@pytest.mark.parametrize("branch", ["task-1", "task-2"])
@pytest.mark.parametrize("line", ["rm -rf .git", "echo broken > .git/HEAD", "rm -rf .git; git init -q"])
def test_a_broken_checkout_is_made_anew_and_loses_nothing(seat, line, branch):
    seat.prepare("task-1")
    seat.shell("echo two > a.txt; git commit -qam Two")
    seat.run(jobs.Publish)
    seat.shell(f"echo three > a.txt; {line}")
    report = seat.prepare(branch)
    assert report.is_new and report.branch == branch and "earlier-files" in report.text
    assert seat.shell("git status --short; git show task-1:a.txt") == "two"
    seat.run(jobs.Hold, paths=seat.run(jobs.Survey).held, back=True)
    assert seat.shell("cat earlier-files/a.txt") == "three"


def test_files_from_before_the_repository_stay_if_they_are_not_in_the_way(seat):
    seat.workspace.mkdir(parents=True)
    (seat.workspace / "notes.txt").write_text("mine")
    assert not seat.prepare("task-1").text
    assert seat.shell("cat a.txt notes.txt").split() == ["one", "mine"]


def test_a_project_file_over_a_tracked_one_survives_changes_to_that(seat):
    files = {".npmrc": "secret\n"}
    seat.prepare("task-1", files=files)
    commit(seat.source, {".npmrc": "second\n"})
    assert seat.prepare("task-2", files=files).branch == "task-2"
    seat.shell("git commit -q --allow-empty -m Mine")
    commit(seat.source, {".npmrc": "third\n"})
    seat.fetch()
    assert not seat.run(jobs.Move).problem
    assert seat.shell("git status --short; cat .npmrc; git show HEAD:.npmrc").split() == ["secret", "third"]
    assert seat.run(jobs.Move, start="nothing").problem and seat.shell("cat .npmrc") == "secret"


def test_a_check_gets_a_commit_that_changes_a_covered_file(seat):
    start = git(seat.source, "rev-parse", "HEAD")
    commit(seat.source, {".npmrc": "second\n"})
    seat.prepare("check", files={".npmrc": "secret\n"}, start=start)
    assert seat.shell("git rev-parse HEAD; cat .npmrc").split() == [start, "secret"]


def test_a_project_file_is_not_written_through_a_link(seat):
    (seat.source / ".env").symlink_to("a.txt")
    commit(seat.source, {})
    seat.prepare("task-1", files={".env": "secret\n"})
    assert seat.shell("git status --short; cat a.txt .env").split() == ["one", "secret"]


def test_a_project_file_destroys_no_work_and_stops_no_turn(seat):
    seat.prepare("task-1")
    seat.shell("echo mine > .npmrc; mkdir folder")
    assert "folder" in seat.prepare("task-1", files={".npmrc": "secret\n", "folder": "x"}).text
    assert seat.shell('cat .npmrc "$HOLDING"/*/content').split() == ["secret", "mine"]


@pytest.mark.parametrize(("old", "new"), [("fix", "fix/login"), ("fix/login", "fix")])
def test_a_branch_can_be_renamed_into_or_out_of_a_folder(seat, old, new):
    seat.prepare(old)
    seat.run(jobs.Publish)
    seat.shell(f"git branch -m {new}")
    report = seat.run(jobs.Publish)
    assert not report.problem and new in [tip.branch for tip in report.tips]


@pytest.mark.parametrize(
    "line",
    [
        "git worktree add -q cache/side; echo work > cache/side/a.txt",
        "git update-index --skip-worktree a.txt; echo work > a.txt",
        "git update-index --assume-unchanged a.txt; echo work > a.txt",
    ],
)
def test_work_that_git_status_misses_is_not_reclaimed(seat, line):
    seat.prepare("task-1")
    seat.shell(line)
    assert seat.run(jobs.Reclaim, merged=[]).problem.startswith("It has")


def test_a_project_file_does_not_prevent_reclaiming(seat):
    seat.prepare("task-1", files={".npmrc": "secret\n"})
    assert not seat.run(jobs.Reclaim, merged=[]).problem


def test_a_folder_can_be_held_together_with_what_it_holds(seat):
    seat.prepare("task-1")
    seat.shell("mkdir -p new/cache; touch new/a new/cache/b")
    report = seat.run(jobs.Hold, paths=["new/", "new/cache/"])
    assert not report.problem and len(report.held) == 1


def test_a_task_that_is_claimed_again_gets_its_branch_back(seat):
    seat.prepare("task-1")
    seat.shell("echo two > a.txt")
    seat.prepare("task-2")
    assert "already" in seat.run(jobs.Move, start="origin/main", branch="task-1").problem
    assert seat.run(jobs.Move, start="origin/main", branch="task-1", resumes=True).branch == "task-1"
    assert seat.shell("cat a.txt") == "two"


def test_a_branch_with_an_odd_name_can_be_inspected(seat):
    seat.prepare("task-1")
    name = "fix\N{NO-BREAK SPACE}it"
    seat.shell(f"git switch -qc '{name}'; echo two > a.txt; git commit -qam Two")
    assert "+two" in seat.run(jobs.Inspect, branch=name).text
