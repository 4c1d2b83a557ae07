from typing import Any

from django import template
from django.db.models import Count, F, Max, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.urls import reverse

from apps.chat.access import list_channels
from apps.chat.inbox import list_pings
from apps.chat.models import Channel, ReadMark
from apps.core.permissions import Actor, Permission, Request
from apps.core.registries import navigation
from apps.projects.access import list_projects
from apps.turns.models import Turn
from apps.workers.access import list_workers

register = template.Library()
MAX_LISTED_PROJECTS = 30


@register.inclusion_tag("room/sidebar.html")
def sidebar(request: Request) -> dict[str, Any]:
    actor = request.actor
    groups: dict[str, list[dict[str, Any]]] = {"work": [], "settings": [], "site": []}
    for link in sorted(navigation, key=lambda link: link.order):
        if (link.group == "site") == (actor.project is None) and actor.can(link.permission):
            url = reverse(link.route, kwargs={"project": actor.project.slug} if actor.project else {})
            groups[link.group].append({"link": link, "url": url})
    projects = list(list_projects(actor.person)[:MAX_LISTED_PROJECTS])
    inbox = list_pings(actor.person).aggregate(count=Count("*"), newest=Max("id", default=0))
    return {
        "actor": actor,
        "projects": projects,
        "inbox": inbox,
        **groups,
        **(_list_places(actor) if actor.project else {}),
    }


def _list_places(actor: Actor) -> dict[str, Any]:
    marks = ReadMark.objects.filter(person=actor.person, channel=OuterRef("pk")).values("seq")
    shown = list_channels(actor).filter(last_seq__gt=F("closed_at_seq")).annotate(read_seq=Coalesce(Subquery(marks), 0))
    channels = list(shown.order_by(Coalesce("parent", "id"), "id"))
    places = {
        "channels": [channel for channel in channels if channel.kind != Channel.Kind.DIRECT],
        "directs": [channel for channel in channels if channel.kind == Channel.Kind.DIRECT],
    }
    if not actor.can(Permission.VIEW_TEAM):
        return places
    turns = Turn.objects.filter(ended_at=None, channel__in=list_channels(actor)).values("id", "worker", "state")
    return {**places, "workers": list_workers().defer("soul"), "turns": list(turns)}
