"""One change to the board, as a transaction: its locks first, then its effects, and its history last."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from apps.audit import actions as audit
from apps.board.models import Task, TaskEvent
from apps.chat.events import announce_on_commit, lock_channel, post_notice
from apps.chat.inbox import ping
from apps.chat.models import Channel, Ping
from apps.core.locks import lock_project
from apps.core.permissions import Actor
from apps.turns.models import Chain, Delivery, Turn
from apps.turns.queueing import deliver, withdraw_deliveries
from apps.turns.sending import start_chain

FOR_YOU = gettext_noop("Task #%(number)d, “%(title)s”, is for %(assignee)s.")
ADDED = gettext_noop("Task #%(number)d, “%(title)s”, is on the board.")
FINISHED = gettext_noop("%(who)s finished task #%(number)d, “%(title)s”.")
CANCELLED = gettext_noop("%(who)s cancelled task #%(number)d, “%(title)s”.")


def write_history(task: Task, who: str, phrase: str, **blanks: Any) -> None:
    TaskEvent.objects.create(project_id=task.project_id, task=task, who=who, phrase=phrase, blanks=blanks)
    announce_on_commit(task.channel, "board")


def mention_new_task(task: Task) -> None:
    """Unless its channel has heard of it already, through the notice for its assignee."""
    if task.notice is None:
        post_notice(task.channel, ADDED, card="task", number=task.number, title=task.title, task=task.pk)


@dataclass
class Change:
    actor: Actor
    # The turn whose worker makes the change, if a worker does.
    turn: Turn | None
    task: Task
    lines: list[tuple[str, dict[str, Any]]] = field(default_factory=list)

    @property
    def who(self) -> str:
        return str(self.actor.worker or self.actor.person.display_name)

    def note(self, phrase: str, **blanks: Any) -> None:
        self.lines.append((phrase, blanks))

    def find_chain(self) -> Chain:
        """A worker's doing counts against its chain. A person's starts a new one."""
        return self.turn.chain if self.turn else start_chain(self.actor, self.task)

    def withdraw(self) -> None:
        """Takes back the wake-up, if its worker has not yet had it."""
        if self.task.notice:
            withdraw_deliveries(self.task.notice, Delivery.Reason.TASK_CHANGED)
        self.task.notice = None

    def offer(self, task: Task) -> None:
        """Wakes the task's assignee, once, when there is nothing left to wait for."""
        assignee = task.assignee
        if assignee is None or task.notice_id or task.status != Task.Status.TODO or task.blockers:
            return
        facts: dict[str, Any] = {
            "number": task.number,
            "title": task.title,
            "assignee": f"@{assignee.handle}",
            "task": task.pk,
        }
        task.notice = post_notice(task.channel, FOR_YOU, card="task", body=task.description, **facts)
        task.save(update_fields=["notice"])
        if task.worker:
            assert task.chain
            by_a_person = task.chain.origin_kind == "task" and task.chain.origin_id == task.pk
            deliver(task.notice, task.chain, [task.worker], direct=by_a_person and task.chain.turns_used == 0)
        elif task.person and (self.turn or task.person != self.actor.person):
            ping([task.person], task.notice, Ping.Kind.TASK)

    def report(self) -> None:
        """Tells whoever made the task that it has ended."""
        task = self.task
        phrase = FINISHED if task.status == Task.Status.DONE else CANCELLED
        facts: dict[str, Any] = {"who": self.who, "number": task.number, "title": task.title, "task": task.pk}
        notice = post_notice(task.home, phrase, card="report", body=task.result, **facts)
        if self.turn and self.turn.channel != task.home:  # Its turn may end without another word.
            post_notice(self.turn.channel, phrase, **facts)
        if task.made_by_worker is None:
            if self.turn or task.made_by != self.actor.person:
                ping([task.made_by], notice, Ping.Kind.TASK)
        elif task.status == Task.Status.DONE and (
            task.made_by_worker != self.actor.worker or task.home != task.channel
        ):
            deliver(notice, self.find_chain(), [task.made_by_worker], direct=False)


@contextmanager
def changing(actor: Actor, turn: Turn | None, task: Task) -> Iterator[Change]:
    """Gives the task as it is once everything that the change could touch is locked."""
    verb = "changed" if task.pk else "created"
    with transaction.atomic():
        lock_project(actor.project.pk)
        channels: set[Channel] = set()
        if task.pk:
            task.refresh_from_db(fields=["channel"])
            channels |= {each.channel for each in task.dependents.select_related("channel")}
        for channel in channels | {task.channel, task.home}:
            lock_channel(channel)
        if task.pk:
            task.refresh_from_db()
        change = Change(actor, turn, task)
        yield change
        for phrase, blanks in change.lines:
            write_history(task, change.who, phrase, **blanks)
        if change.lines:
            audit.record(actor, verb, task)
