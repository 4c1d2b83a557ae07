from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import list_usable_accounts
from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request
from apps.policy import Judgement
from apps.projects.gate import Needs
from apps.workers.access import list_workers
from apps.workers.actions import choose_colour, save_worker
from apps.workers.models import Worker
from apps.workers.rules import try_command

router = Router()


class Rules(Body):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []


class CommandIn(Body):
    command: str


class VerdictOut(Schema):
    verdict: str
    reason: str


class WorkerIn(Body):
    handle: str
    name: str
    role: str
    account: str
    model: str | None = None
    soul: str | None = None
    colour: str | None = None
    coordinator: bool = False
    autonomy: Literal["manual", "auto"] = "manual"
    specialities: list[str] = []
    can_message: list[str] | None = None
    subfolder: str | None = None
    rules: Rules = Rules()
    tools: list[str] | None = None
    turn_minutes: float | None = Field(None, allow_inf_nan=False)


class WorkerOut(Schema):
    handle: str
    name: str
    role: str
    account: str
    model: str
    soul: str
    colour: str
    coordinator: bool
    autonomy: str
    specialities: list[str]
    can_message: list[str] | None
    rules: Rules
    tools: list[str]
    turn_minutes: float

    @staticmethod
    def resolve_rules(worker: Worker) -> Rules:
        return Rules(**{kind: getattr(worker, f"{kind}_rules").splitlines() for kind in Rules.model_fields})

    @staticmethod
    def resolve_account(worker: Worker) -> str:
        return worker.account.slug if worker.account else ""

    @staticmethod
    def resolve_specialities(worker: Worker) -> list[str]:
        return [tag.strip() for tag in worker.specialities.split(",") if tag.strip()]

    @staticmethod
    def resolve_can_message(worker: Worker) -> list[str] | None:
        return None if worker.wakes_anyone else [other.handle for other in worker.can_message.all()]


def find_workers(handles: list[str], field: str) -> list[Worker]:
    team = {worker.handle: worker for worker in list_workers()}
    if unknown := set(handles) - team.keys():
        facts = {"unknown": ", ".join(sorted(unknown)), "known": ", ".join(team)}
        raise ValidationError({field: _("There is no worker %(unknown)s. The team is: %(known)s.") % facts})
    return [team[handle] for handle in handles]


@router.post("/projects/{project}/workers", auth=Needs(Permission.MANAGE_WORKERS), response={201: WorkerOut})
def create_worker(request: Request, project: str, body: WorkerIn) -> Status:
    actor = request.actor
    worker = Worker(
        **body.model_dump(exclude={"account", "colour", "specialities", "can_message", "rules"}, exclude_none=True),
        **{f"{kind}_rules": "\n".join(rules) for kind, rules in body.rules},
        project=actor.project,
        account=list_usable_accounts(actor).filter(slug=body.account).first(),
        colour=body.colour or choose_colour(),
        specialities=", ".join(body.specialities),
        wakes_anyone=body.can_message is None,
    )
    return Status(201, save_worker(actor, worker, can_message=find_workers(body.can_message or [], "can_message")))


@router.get("/projects/{project}/workers", auth=Needs(Permission.VIEW_TEAM), response=Items[WorkerOut])
def get_workers(request: Request, project: str, paging: Query[Paging]) -> Any:
    return paging.cut(list_workers().select_related("account").prefetch_related("can_message"))


@router.post("/projects/{project}/workers/{handle}/check", auth=Needs(Permission.VIEW_TEAM), response=VerdictOut)
def check_command(request: Request, project: str, handle: str, body: CommandIn) -> Judgement:
    """Judges a shell line, and runs nothing."""
    return try_command(get_object_or_404(list_workers(), handle=handle), request.actor.project, body.command)
