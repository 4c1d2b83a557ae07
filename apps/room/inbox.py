"""One inbox across projects."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from apps.chat.inbox import clear_pings, list_pings
from apps.chat.models import Ping
from apps.core.buttons import button
from apps.core.permissions import Permission, Request, requires
from apps.core.text import shorten

MAX_SHOWN = 200
RELATED = ("message__channel__project", "message__person", "message__worker")


def _locate(ping: Ping) -> str:
    return f"{ping.message.channel.get_absolute_url()}?at={ping.message.seq}"


@requires(Permission.SIGNED_IN)
def show_inbox(request: Request) -> HttpResponse:
    pings = list_pings(request.actor.person).select_related(*RELATED)[:MAX_SHOWN]
    items = [{"ping": ping, "url": _locate(ping), "text": shorten(ping.message.text, 240)} for ping in pings]
    return render(request, "room/inbox.html", {"items": items})


@requires(Permission.SIGNED_IN)
def show_latest(request: Request) -> HttpResponse:
    """The count for the sidebar, and the newest item for a notification."""
    pings, latest = list_pings(request.actor.person), None
    if ping := pings.select_related(*RELATED).first():
        message = ping.message
        title = f"{message.author.display_name if message.author else ping.get_kind_display()} · {message.channel}"
        latest = {"id": ping.pk, "title": title, "body": shorten(message.text, 140), "url": _locate(ping)}
    return JsonResponse({"count": pings.count(), "latest": latest})


@button(Permission.SIGNED_IN)
def dismiss(request: Request) -> HttpResponse:
    """Those that wait for no decision."""
    clear_pings(Ping._base_manager.filter(person=request.actor.person, kind__in=[Ping.Kind.MENTION, Ping.Kind.TASK]))
    return HttpResponseClientRefresh()
