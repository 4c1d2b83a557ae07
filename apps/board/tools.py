from typing import Annotated, Literal

from django.core.exceptions import ValidationError
from pydantic import Field

from apps.board import actions
from apps.board.access import find_assignee, find_task, list_tasks_known_in
from apps.board.changes import mention_new_task
from apps.board.models import MAX_TEXT, OPEN, Task
from apps.chat.models import Channel
from apps.core.permissions import Actor, Permission
from apps.core.prompts import defuse, render_prompt
from apps.turns.toolkit import Arguments, Caller, team_tool

MAX_LISTED = 60
Number = Annotated[int, Field(ge=1, lt=2**31)]
PriorityName = Literal["urgent", "high", "normal", "low"]


class Listing(Arguments):
    status: Literal["open", "done", "all"] = "open"
    id: Number | None = None


class NewTask(Arguments):
    title: str = Field(min_length=1, max_length=200)
    description: str = Field("", max_length=MAX_TEXT)
    assignee: str | None = None
    priority: PriorityName = "normal"
    depends_on: list[Number] = Field([], max_length=50)

    def build_plan(self, actor: Actor, channel: Channel) -> actions.Plan:
        known = list_tasks_known_in(actor, channel)
        return actions.Plan(
            title=" ".join(self.title.split()),
            description=self.description,
            priority=Task.Priority[self.priority.upper()],
            assignee=find_assignee(channel, self.assignee),
            dependencies=[find_task(known, number, field="depends_on") for number in self.depends_on],
        )


class Chosen(Arguments):
    id: Number


class Completion(Chosen):
    result: str = Field("", max_length=MAX_TEXT)


def _find_changeable(caller: Caller, number: int) -> Task:
    channel = caller.turn.channel
    task = find_task(list_tasks_known_in(caller.actor, channel), number, field="id")
    if channel.is_confidential and task.channel != channel:  # What is written here would reach its audience.
        raise ValidationError(render_prompt("results/task_elsewhere"))
    return task


@team_tool(Permission.USE_BOARD)
def list_tasks(caller: Caller, given: Listing) -> str:
    tasks = list_tasks_known_in(caller.actor, caller.turn.channel).prefetch_related("dependencies")
    if given.id:
        return defuse(render_prompt("results/task", task=find_task(tasks, given.id, field="id")))
    wanted = {"open": OPEN, "done": [Task.Status.DONE], "all": Task.Status.values}[given.status]
    tasks = tasks.filter(status__in=wanted)
    tasks = tasks.order_by("priority", "number") if given.status == "open" else tasks
    return defuse(render_prompt("results/tasks", tasks=tasks[:MAX_LISTED], more=max(0, tasks.count() - MAX_LISTED)))


@team_tool(Permission.USE_BOARD, limit=30, speaks=True)
def create_task(caller: Caller, given: NewTask) -> str:
    channel = caller.turn.channel
    plan = given.build_plan(caller.actor, channel)
    with caller.writing():
        task = actions.create_task(caller.actor, channel, plan, turn=caller.turn)
        mention_new_task(task)
    return render_prompt("results/task_created", task=task)


@team_tool(Permission.USE_BOARD)
def claim_task(caller: Caller, given: Chosen) -> str:
    with caller.writing():
        task = _find_changeable(caller, given.id)
        actions.claim_task(caller.actor, task, caller.turn)
    return defuse(render_prompt("results/task", task=task, claimed=True))


@team_tool(Permission.USE_BOARD, speaks=True)
def complete_task(caller: Caller, given: Completion) -> str:
    with caller.writing():
        task = _find_changeable(caller, given.id)
        actions.move_task(caller.actor, task, Task.Status.DONE, result=given.result, turn=caller.turn)
    return render_prompt("results/task_completed", task=task)
