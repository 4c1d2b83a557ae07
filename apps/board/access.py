from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from apps.board.models import OPEN, Task
from apps.chat.access import list_audience, list_channels, list_team
from apps.chat.models import Channel
from apps.core.permissions import Actor
from apps.people.models import Person
from apps.projects.access import list_members
from apps.usage.models import ModelCall
from apps.workers.models import Worker


def list_tasks(actor: Actor) -> QuerySet[Task]:
    tasks = Task.objects.filter(channel__in=list_channels(actor))
    return tasks.select_related("worker", "person", "channel").defer("worker__soul").order_by("-number")


def list_tasks_known_in(actor: Actor, channel: Channel) -> QuerySet[Task]:
    """Those that everyone in the channel's audience of members may see. Only these reach a worker there."""
    return list_tasks(actor).filter(Q(channel__kind=Channel.Kind.OPEN) | Q(channel=channel) | Q(home=channel))


def with_cost(tasks: QuerySet[Task]) -> QuerySet[Task]:
    calls = ModelCall.objects.filter(turn__task_id=OuterRef("pk")).values("turn__task_id")
    return tasks.annotate(cost=Coalesce(Subquery(calls.annotate(sum=Sum("cost_usd")).values("sum")), Decimal(0)))


def find_task(tasks: QuerySet[Task], number: int, *, field: str) -> Task:
    if task := tasks.filter(number=number).first():
        return task
    known = ", ".join(f"#{each}" for each in tasks.filter(status__in=OPEN).values_list("number", flat=True)[:40])
    facts = {"number": number, "known": known or "—"}
    raise ValidationError({field: _("There is no task #%(number)d. The open tasks are: %(known)s.") % facts})


def list_assignees(channel: Channel) -> list[Worker | Person]:
    members = list_audience(channel).filter(pk__in=list_members(channel.project).values("pk"))
    return [*list_team(channel), *members]


def find_assignee(channel: Channel, handle: str | None) -> Worker | Person | None:
    if not handle:
        return None
    candidates = list_assignees(channel)
    if found := next((each for each in candidates if each.handle == handle.removeprefix("@").lower()), None):
        return found
    facts = {"handle": handle[:40], "known": ", ".join(f"@{each.handle}" for each in candidates[:60])}
    raise ValidationError(
        {"assignee": _("Nobody in this channel is called %(handle)s. Choose from: %(known)s.") % facts}
    )
