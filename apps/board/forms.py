from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.board import actions
from apps.board.access import list_tasks
from apps.board.models import OPEN, Task
from apps.chat.access import list_channels
from apps.core.forms import RowForm
from apps.people.models import Person
from apps.projects.access import list_members
from apps.workers.access import list_workers
from apps.workers.models import Worker


def _key(assignee: Worker | Person | None) -> str:
    return f"{assignee._meta.model_name}-{assignee.pk}" if assignee else ""


class TaskForm(RowForm[Task]):
    assignee = forms.ChoiceField(label=_("Assignee"), required=False, help_text=_("A worker is woken at once."))
    field_order = ["title", "description", "assignee", "priority", "channel", "dependencies"]
    advanced = ("dependencies",)

    class Meta(RowForm.Meta):
        model = Task
        fields: tuple[str, ...] = ("title", "description", "priority", "dependencies")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        people = list_members(self.actor.project)
        groups: list[tuple[Any, QuerySet]] = [(_("Workers"), list_workers()), (_("People"), people)]
        self.assignees = {_key(each): each for _label, rows in groups for each in rows}
        named = [(label, [(_key(each), each.display_name) for each in rows]) for label, rows in groups]
        self.fields["assignee"].choices = [("", _("Nobody yet")), *named]  # type: ignore[attr-defined]
        self.initial["assignee"] = _key(self.instance.assignee)

    def get_choices(self) -> dict[str, QuerySet]:
        current = self.instance.dependencies.values("pk") if self.instance.pk else []
        others = list_tasks(self.actor).exclude(pk=self.instance.pk).filter(Q(status__in=OPEN) | Q(pk__in=current))
        return {"dependencies": others, "channel": list_channels(self.actor).order_by("id")}

    def build_plan(self) -> actions.Plan:
        data = self.cleaned_data
        # Dependencies that the actor cannot see are not theirs to drop.
        hidden = (
            self.instance.dependencies.exclude(pk__in=list_tasks(self.actor).values("pk")) if self.instance.pk else []
        )
        description = data["description"].replace("\r\n", "\n")
        assignee = self.assignees.get(data["assignee"])
        return actions.Plan(data["title"], description, data["priority"], assignee, [*data["dependencies"], *hidden])

    def perform(self) -> Task:
        return actions.revise_task(self.actor, self.instance, self.build_plan())


class NewTaskForm(TaskForm):
    class Meta(TaskForm.Meta):
        fields = (*TaskForm.Meta.fields, "channel")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["channel"].empty_label = None  # type: ignore[attr-defined]

    def perform(self) -> Task:
        return actions.create_task(self.actor, self.cleaned_data["channel"], self.build_plan())
