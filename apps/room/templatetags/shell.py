from typing import Any

from django import template
from django.urls import reverse

from apps.chat.access import list_channels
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
    return {"actor": actor, "projects": projects, **groups, **(_list_places(actor) if actor.project else {})}


def _list_places(actor: Actor) -> dict[str, Any]:
    channels = list(list_channels(actor).order_by("id"))
    if not actor.can(Permission.VIEW_TEAM):
        return {"channels": channels}
    turns = Turn.objects.filter(ended_at=None, channel__in=channels).values("id", "worker", "state")
    return {"channels": channels, "workers": list_workers().defer("soul"), "turns": list(turns)}
