from django.db.models import QuerySet

from apps.approvals.models import ToolCall
from apps.chat.access import list_audience, list_channels
from apps.chat.models import Channel
from apps.core.permissions import Actor, Permission, Role
from apps.people.models import Person
from apps.projects.access import list_people
from apps.projects.models import Project


def list_tool_calls(actor: Actor) -> QuerySet[ToolCall]:
    calls = ToolCall.objects.filter(turn__channel__in=list_channels(actor))
    return calls.select_related("turn__worker", "turn__channel", "card", "decided_by").order_by("-id")


def list_approvals(actor: Actor) -> QuerySet[ToolCall]:
    return list_tool_calls(actor).filter(card__isnull=False)


def may_decide(actor: Actor) -> bool:
    return actor.can(Permission.MANAGE_WORKERS if actor.project.admins_approve else Permission.DECIDE_APPROVALS)


def list_approvers(project: Project, channel: Channel) -> QuerySet[Person]:
    roles = [Role.ADMIN] if project.admins_approve else [Role.ADMIN, Role.MEMBER]
    return list_audience(channel).filter(pk__in=list_people(project, roles=roles).values("pk"))
