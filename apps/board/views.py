from decimal import Decimal

import django_tables2 as tables
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect

from apps.board import actions
from apps.board.access import list_tasks, with_cost
from apps.board.forms import NewTaskForm, TaskForm
from apps.board.models import Task
from apps.core.buttons import button
from apps.core.console import Action, Section
from apps.core.permissions import Actor, Permission, Request, requires
from apps.core.tables import NumberColumn, TimeColumn
from apps.core.tags import dollars
from apps.usage.models import ModelCall

# The list has the rest.
CARDS_PER_COLUMN = {Task.Status.TODO: 60, Task.Status.DOING: 60, Task.Status.DONE: 20}


class TaskTable(tables.Table):
    title = tables.Column(_("Task"), order_by="number")
    status = tables.Column()
    priority = tables.Column()
    assignee = tables.Column(_("Assignee"), "assignee__display_name", order_by=("worker__name", "person__name"))
    channel = tables.Column(order_by="channel__name")
    cost = NumberColumn(_("Cost"), orderable=False)
    changed_at = TimeColumn()

    def render_title(self, record: Task) -> str:
        return str(record)

    def render_cost(self, value: Decimal) -> str:
        return dollars(value)


def _describe_task(actor: Actor, task: Task) -> dict[str, object]:
    return {
        "dependencies": list_tasks(actor).filter(dependents=task).order_by("number"),
        "events": task.events.order_by("-id")[:100],
        "has_unpriced": ModelCall.objects.filter(turn__task_id=task.pk, cost_usd=None).exists(),
    }


TASKS = Section(
    name="tasks",
    prefix="p/<slug:project>/board/tasks/",
    model=Task,
    title=_("Tasks"),
    icon="square-kanban",
    about=_("Every task in the channels that you can read. Search by words or by assignee."),
    rows=lambda actor: with_cost(list_tasks(actor)),
    view=Permission.USE_BOARD,
    manage=Permission.USE_BOARD,
    table=TaskTable,
    search=("title", "description", "worker__handle", "worker__name", "person__handle", "person__name"),
    filters=("status", "priority"),
    details=("priority",),
    describe=_describe_task,
    form=TaskForm,
    add_form=NewTaskForm,
    add_title=_("Add a task"),
    list_template="board/list.html",
    detail_template="board/detail.html",
    actions=(
        Action(
            "cancel",
            _("Cancel the task"),
            actions.cancel_task,
            _("Tasks that depend on them keep waiting. You can reopen them later."),
            dangerous=True,
            applies=lambda task: task.is_open,
        ),
    ),
)


@requires(Permission.USE_BOARD)
def show_board(request: Request, project: str) -> HttpResponse:
    tasks, columns = list_tasks(request.actor), []
    for status, limit in CARDS_PER_COLUMN.items():
        found = tasks.filter(status=status).order_by(*(["-changed_at"] if status == "done" else ["priority", "number"]))
        cards = list(with_cost(found).defer("description", "result").prefetch_related("dependencies")[:limit])
        columns.append(
            {"status": status, "cards": cards, "count": found.count() if len(cards) == limit else len(cards)}
        )
    return render(request, "board/columns.html" if request.htmx else "board/board.html", {"columns": columns})


@button(Permission.USE_BOARD)
def move_task(request: Request, project: str, pk: int) -> None:
    task = get_object_or_404(list_tasks(request.actor), pk=pk)
    actions.move_task(request.actor, task, request.POST.get("status", ""))


@button(Permission.USE_BOARD)
def take_aside(request: Request, project: str, pk: int) -> HttpResponse:
    side = actions.take_task_aside(request.actor, get_object_or_404(list_tasks(request.actor), pk=pk))
    return HttpResponseClientRedirect(reverse("channel", args=[project, side.slug]))
