"""The team tools for a checkout. They need no approval, since they lose nothing."""

from pydantic import Field

from apps.changes.access import find_repository
from apps.changes.host import locate, note_branches, run_job
from apps.changes.models import Checkout, Repository
from apps.changes.repositories import fetch_repository
from apps.chat.models import Channel
from apps.core.permissions import Permission
from apps.core.prompts import render_prompt
from apps.runner.git import jobs
from apps.turns.toolkit import Arguments, Caller, team_tool

BRANCH = r"^\w[\w./+@-]*$"


class Start(Arguments):
    source: str = Field(pattern=BRANCH, max_length=200)
    name: str | None = Field(None, pattern=BRANCH, max_length=100)


class Nothing(Arguments):
    pass


def _has_repository(channel: Channel) -> bool:
    return Repository.objects.filter(state=Repository.State.READY).exists()


def _move(caller: Caller, **move: str) -> str:
    repository, seat = find_repository(), caller.turn.seat
    assert repository
    problem = fetch_repository(repository)
    report = run_job(jobs.Move.model_validate({"place": locate(repository, seat), **move}))
    note_branches(Checkout.objects.get(seat=seat), report)
    return render_prompt("results/moved", report=report, problem=problem)


@team_tool(Permission.VIEW_CHANGES, limit=10, offered=_has_repository)
def start_branch(caller: Caller, given: Start) -> str:
    return _move(caller, start=given.source, branch=given.name or f"{given.source.replace('/', '-')}-{caller.turn.pk}")


@team_tool(Permission.VIEW_CHANGES, limit=10, offered=_has_repository)
def update_from_base(caller: Caller, given: Nothing) -> str:
    return _move(caller)
