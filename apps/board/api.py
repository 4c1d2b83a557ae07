from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.board import actions
from apps.board.access import list_tasks, with_cost
from apps.board.models import Task
from apps.board.tools import NewTask
from apps.chat.access import get_channel
from apps.core.api import Body, Items, Paging
from apps.core.permissions import Actor, Permission, Request
from apps.projects.gate import Needs

router = Router()
TASKS = "/projects/{project}/tasks"


class TaskIn(NewTask):
    channel: str = "general"


class MoveIn(Body):
    status: Task.Status
    result: str | None = None


class TaskOut(Schema):
    id: int = Field(alias="number")
    title: str
    description: str
    status: str
    priority: str
    assignee: str | None = Field(None, alias="assignee.handle")
    channel: str = Field(alias="channel.slug")
    depends_on: list[int]
    result: str
    cost_usd: float = Field(alias="cost")

    @staticmethod
    def resolve_priority(task: Task) -> str:
        return Task.Priority(task.priority).name.lower()

    @staticmethod
    def resolve_depends_on(task: Task) -> list[int]:
        return sorted(each.number for each in task.dependencies.all())


def _list(actor: Actor) -> QuerySet[Task]:
    return with_cost(list_tasks(actor)).prefetch_related("dependencies")


@router.get(TASKS, auth=Needs(Permission.USE_BOARD), response=Items[TaskOut])
def get_tasks(request: Request, project: str, paging: Query[Paging], status: Task.Status | None = None) -> Any:
    """Newest first."""
    return paging.cut(_list(request.actor).filter(status=status) if status else _list(request.actor))


@router.post(TASKS, auth=Needs(Permission.USE_BOARD), response={201: TaskOut})
def create_task(request: Request, project: str, body: TaskIn) -> Status:
    actor = request.actor
    channel = get_channel(actor, body.channel)
    task = actions.create_task(actor, channel, body.build_plan(actor, channel))
    return Status(201, _list(actor).get(pk=task.pk))


@router.patch(TASKS + "/{int:number}", auth=Needs(Permission.USE_BOARD), response=TaskOut)
def move_task(request: Request, project: str, number: int, body: MoveIn) -> Task:
    task = get_object_or_404(list_tasks(request.actor), number=number)
    actions.move_task(request.actor, task, body.status.value, result=body.result)
    return _list(request.actor).get(pk=task.pk)
