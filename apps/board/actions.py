"""What people and workers do to tasks. `turn` is the turn of the worker that does it, if a worker does."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.board.access import list_assignees, list_tasks_known_in
from apps.board.changes import Change, changing
from apps.board.models import Task
from apps.chat.events import announce_on_commit, lock_channel
from apps.chat.models import Channel
from apps.core.locks import lock_project
from apps.core.permissions import Actor
from apps.people.models import Person
from apps.turns.models import Turn
from apps.turns.queueing import update_turn
from apps.turns.routing import may_wake
from apps.turns.side_channels import open_side_channel
from apps.workers.models import Worker

Status = Task.Status
MOVED = {
    Status.TODO: gettext_noop("Moved it to To do"),
    Status.DOING: gettext_noop("Started it"),
    Status.DONE: gettext_noop("Finished it"),
    Status.CANCELLED: gettext_noop("Cancelled it"),
}


@dataclass(frozen=True)
class Plan:
    """All that can be said about a task beforehand."""

    title: str
    description: str = ""
    priority: int = Task.Priority.NORMAL
    assignee: Worker | Person | None = None
    dependencies: Iterable[Task] = field(default_factory=tuple)


def create_task(actor: Actor, channel: Channel, plan: Plan, *, turn: Turn | None = None) -> Task:
    task = Task(project=actor.project, channel=channel, home=channel, made_by=actor.person, made_by_worker=actor.worker)
    with changing(actor, turn, task) as change:
        task.number = Task.objects.aggregate(last=Max("number", default=0))["last"] + 1
        change.note(gettext_noop("Added it"))
        _apply(change, plan)
    return task


def revise_task(actor: Actor, task: Task, plan: Plan) -> Task:
    with changing(actor, None, task) as change:
        if (task.title, task.description) != (plan.title, plan.description):
            change.note(gettext_noop("Rewrote it. Its title was “%(title)s”"), title=task.title)
        if task.priority != plan.priority:
            change.note(gettext_noop("Changed its priority"))
        _apply(change, plan)
    return task


def _apply(change: Change, plan: Plan) -> None:
    task = change.task
    task.title, task.description, task.priority = plan.title, plan.description, plan.priority
    task.clean_fields()
    task.save()
    _set_dependencies(change, set(plan.dependencies))
    if plan.assignee != task.assignee:
        _assign(change, plan.assignee)
    task.save()
    change.offer(task)


def _set_dependencies(change: Change, wanted: set[Task]) -> None:
    task, before = change.task, set(change.task.dependencies.all())
    if wanted == before:
        return
    added = [each.pk for each in wanted - before]
    if list_tasks_known_in(change.actor, task.home).filter(pk__in=added).count() < len(added):
        raise ValidationError({"dependencies": _("A task cannot depend on one in another private channel.")})
    if _leads_to(task, wanted):
        raise ValidationError({"dependencies": _("That would make a cycle: those tasks wait for this one.")})
    task.dependencies.set(wanted)
    numbers = ", ".join(f"#{number}" for number in sorted(each.number for each in wanted)) or "—"
    change.note(gettext_noop("Made it depend on %(tasks)s"), tasks=numbers)
    if task.blockers and task.status == Status.TODO:
        change.withdraw()


def _leads_to(goal: Task, start: set[Task]) -> bool:
    seen: set[int] = set()
    ahead = {task.pk for task in start}
    while ahead and goal.pk not in ahead:
        seen |= ahead
        steps = Task.dependencies.through.objects.filter(from_task__in=ahead)
        ahead = set(steps.values_list("to_task", flat=True)) - seen
    return bool(ahead)


def _assign(change: Change, assignee: Worker | Person | None) -> None:
    task = change.task
    if assignee and assignee not in list_assignees(task.channel):
        raise ValidationError({"assignee": _("@%s is not in the task's channel.") % assignee.handle})
    if isinstance(assignee, Worker) and not may_wake(change.actor, assignee):
        assert change.actor.worker
        facts = {"worker": assignee, "known": ", ".join(map(str, change.actor.worker.can_message.all())) or "—"}
        raise ValidationError({"assignee": _("You may not wake %(worker)s. You may wake: %(known)s.") % facts})
    change.withdraw()
    task.worker = assignee if isinstance(assignee, Worker) else None
    task.person = assignee if isinstance(assignee, Person) else None
    task.claimed, task.chain = False, change.find_chain() if task.worker else None
    if task.status == Status.DOING:
        task.status = Status.TODO
    if assignee:
        change.note(gettext_noop("Gave it to %(assignee)s"), assignee=f"@{assignee.handle}")
    else:
        change.note(gettext_noop("Took it from its assignee"))


def claim_task(actor: Actor, task: Task, turn: Turn) -> None:
    """Of any number who try at once, one gets it. The work then belongs to that worker's channel."""
    with changing(actor, turn, task) as change:
        _require_free_or_own(actor, task)
        change.withdraw()
        announce_on_commit(task.channel, "board")
        task.claimed = task.claimed or task.worker is None
        task.worker, task.chain, task.channel, task.status = actor.worker, turn.chain, turn.channel, Status.DOING
        task.save()
        update_turn(turn, task_id=task.pk)
        change.note(gettext_noop("Claimed it"))


def _require_free_or_own(actor: Actor, task: Task) -> None:
    if not task.is_open:
        raise ValidationError(_("Task #%(number)d is %(status)s already.") % vars(task), code="conflict")
    if task.assignee and task.assignee != actor.worker:
        facts = {"number": task.number, "handle": task.assignee.handle}
        raise ValidationError(_("Task #%(number)d belongs to @%(handle)s.") % facts, code="conflict")
    _require_unblocked(task)


def _require_unblocked(task: Task) -> None:
    if blockers := task.blockers:
        facts = {"number": task.number, "others": ", ".join(f"#{each.number}" for each in blockers)}
        raise ValidationError(_("Task #%(number)d waits for %(others)s.") % facts, code="conflict")


def move_task(actor: Actor, task: Task, status: str, *, result: str | None = None, turn: Turn | None = None) -> None:
    with changing(actor, turn, task) as change:
        if turn:
            _require_free_or_own(actor, task)
            task.worker, task.chain = actor.worker, task.chain or turn.chain
            Turn.objects.filter(pk=turn.pk, task_id=None).update(task_id=task.pk)
        if status == task.status:
            return
        if status in (Status.DOING, Status.DONE):
            _require_unblocked(task)
        was_open, task.status, task.result = task.is_open, status, task.result if result is None else result
        task.clean_fields()
        change.note(MOVED[Status(status)])
        if status != Status.DOING:
            change.withdraw()
        if status == Status.TODO and task.worker:  # A person wants it done again.
            task.chain = change.find_chain()
        task.save()
        change.offer(task)
        if was_open and not task.is_open:
            change.report()
        for dependent in task.dependents.order_by("priority", "number"):
            change.offer(dependent)
            announce_on_commit(dependent.channel, "board")


def cancel_task(actor: Actor, task: Task) -> None:
    move_task(actor, task, Status.CANCELLED)


@transaction.atomic
def take_task_aside(actor: Actor, task: Task) -> Channel:
    """Its assignee starts it again in a channel of its own, and its end is reported where it was made."""
    lock_project(actor.project.pk)
    for channel in {task.home, *(each.channel for each in task.dependents.all())}:
        lock_channel(channel)  # Opening a channel locks the audit log.
    side = open_side_channel(actor, task.channel, str(task))
    Channel.objects.filter(pk=side.pk).update(has_reported=True)
    with changing(actor, None, task) as change:
        if not task.is_open:
            raise ValidationError(_("Only an open task can be worked on."), code="conflict")
        change.withdraw()
        task.channel, task.status, task.chain = side, Status.TODO, change.find_chain() if task.worker else None
        task.save()
        change.note(gettext_noop("Took it aside, into “%(name)s”"), name=side.name)
        change.offer(task)
    return side
