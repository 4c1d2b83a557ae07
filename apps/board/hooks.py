import re

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from apps.board import actions
from apps.board.access import find_assignee, list_tasks
from apps.board.changes import mention_new_task, write_history
from apps.board.models import OPEN, Task
from apps.chat.events import lock_channel
from apps.chat.models import Channel, Trust
from apps.core.permissions import Actor, Permission
from apps.core.registries import Link, navigation, on
from apps.turns.actions import ChainContinued
from apps.turns.commands import command
from apps.turns.models import Turn
from apps.turns.queueing import TurnClaimed, TurnEnded, update_turn
from apps.workers.actions import WorkerRetired

navigation.append(Link("work", 10, _("Board"), "square-kanban", "board", Permission.USE_BOARD))


@on(TurnClaimed)
def start_tasks(event: TurnClaimed) -> None:
    """A task starts when its worker reads it. The turn's cost counts towards it, or else towards one under way."""
    turn = event.turn
    if turn.chain.trust != Trust.FULL:
        return
    own = list(
        Task.objects.filter(channel=turn.channel, worker=turn.worker, status__in=OPEN).order_by("priority", "id")
    )
    handed = [task for task in own if task.notice_id in event.messages]
    for task in handed:
        if task.status == Task.Status.TODO:
            task.status = Task.Status.DOING
            task.save(update_fields=["status", "changed_at"])
            write_history(task, str(turn.worker), actions.MOVED[Task.Status.DOING])
    if at_hand := handed or [task for task in own if task.status == Task.Status.DOING]:
        update_turn(turn, task_id=at_hand[0].pk)


@on(TurnEnded)
def release_tasks(event: TurnEnded) -> None:
    turn = event.turn
    was_withdrawn = turn.attempt == 0 and turn.outcome_id is None
    if turn.state == Turn.State.DONE or was_withdrawn or turn.chain.trust != Trust.FULL:
        return
    for task in Task.objects.filter(channel=turn.channel, worker=turn.worker, status=Task.Status.DOING):
        task.status = Task.Status.TODO
        if task.claimed:
            task.worker, task.claimed = None, False
        task.save()
        write_history(task, str(turn.worker), gettext_noop("Put it back, since its turn did not finish"))


@on(ChainContinued)
def carry_tasks_over(event: ChainContinued) -> None:
    """In the spent chain, each task that still waits for others would pause again."""
    list_tasks(event.actor).filter(chain=event.old, status=Task.Status.TODO, notice=None).update(chain=event.new)


@on(WorkerRetired)
def free_tasks(event: WorkerRetired) -> None:
    for task in Task.objects.filter(worker=event.worker, status__in=OPEN).select_related("channel"):
        lock_channel(task.channel)
        Task.objects.filter(pk=task.pk).update(worker=None, claimed=False, notice=None, status=Task.Status.TODO)
        write_history(task, str(event.worker), gettext_noop("Retired, and left it to others"))


@command("task", Permission.USE_BOARD, _("Add a task: /task @assignee what to do"))
def add_task(actor: Actor, channel: Channel, text: str) -> None:
    match = re.fullmatch(r"(?:@([\w-]+)[:,]?(?:\s+|$))?([^\n]*)(.*)", text, re.DOTALL)
    assert match
    plan = actions.Plan(match[2].strip(), match[3].strip(), assignee=find_assignee(channel, match[1]))
    mention_new_task(actions.create_task(actor, channel, plan))
