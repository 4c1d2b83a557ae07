from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from apps.chat import access
from apps.chat.inbox import mark_read
from apps.chat.models import MAX_MESSAGE_CHARACTERS, Channel, Message, ReadMark
from apps.chat.search import find_excerpt
from apps.core.buttons import button
from apps.core.permissions import Actor, Permission, Request, requires
from apps.core.text import read_number
from apps.room.rendering import render_messages, render_working
from apps.runner.protocol import MAX_FILE_BYTES
from apps.turns.commands import list_commands
from apps.workers.models import Worker

PAGE_SIZE = 50


@requires(Permission.ENTER_PROJECT)
def enter_project(request: Request, project: str) -> HttpResponse:
    if channel := access.list_channels(request.actor).order_by("id").first():
        return redirect("channel", project=project, channel=channel.slug)
    return render(request, "room/nothing_yet.html")


@requires(Permission.READ_CHANNEL)
def show_channel(request: Request, project: str, channel: str) -> HttpResponse:
    """The latest messages, or with `?at=SEQ` those around one."""
    actor, at = request.actor, read_number(request.GET.get("at"))
    found = access.get_channel(actor, channel)
    until = found.last_seq if at is None else min(at + PAGE_SIZE // 2, found.last_seq)
    team = list(access.list_team(found).select_related("account"))
    read = ReadMark.objects.filter(channel=found, person=actor.person).first()
    context = {
        **_load_history(actor, found, before=until + 1),
        "at": at,
        "newer": until + 1 if until < found.last_seq else None,
        "working": render_working(found, for_guest=actor.is_guest),
        "team": team,
        "is_scripted": any(worker.account and worker.account.scripted for worker in team),
        "can_post": access.can_post(actor, found),
        "guests": found.participants.filter(as_guest=True).select_related("person"),
        "parent": found.parent if found.parent and access.can_read(actor, found.parent) else None,
        "read_seq": read.seq if read else 0,
        "suggestions": _list_suggestions(actor, found, team),
        "limits": {"characters": MAX_MESSAGE_CHARACTERS, "file": MAX_FILE_BYTES, "request": settings.MAX_REQUEST_BYTES},
    }
    return render(request, "room/channel.html", context)


def _list_suggestions(actor: Actor, channel: Channel, team: list[Worker]) -> list[dict[str, str]]:
    """For the composer to complete. A guest is not told who else is in the project."""
    workers = team if access.can_address(actor, channel) else []
    found = [(str(worker), f"{worker.name}: {worker.role}") for worker in workers]
    if len(found) > 1:
        found.append(("@all", _("Every worker in this channel")))
    if not actor.is_guest:
        found += [(f"@{person.handle}", person.display_name) for person in access.list_audience(channel)[:500]]
    found += [(f"/{command.name}", str(command.help)) for command in list_commands(actor)]
    return [{"text": text, "about": about} for text, about in found]


@requires(Permission.READ_CHANNEL)
def show_history(request: Request, project: str, channel: str) -> HttpResponse:
    found = access.get_channel(request.actor, channel)
    before = read_number(request.GET.get("before")) or 0
    return render(request, "room/history.html", _load_history(request.actor, found, before=before))


def _load_history(actor: Actor, channel: Channel, *, before: int) -> dict[str, object]:
    earlier: QuerySet[Message] = access.list_messages(channel, for_guest=actor.is_guest).filter(seq__lt=before)
    found = list(earlier.order_by("-seq")[: PAGE_SIZE + 1])
    page = found[:PAGE_SIZE][::-1]
    return {
        "channel": channel,
        "history": mark_safe(render_messages(channel, page, for_guest=actor.is_guest)),
        "older": page[0].seq if len(found) > PAGE_SIZE else None,
    }


@button(Permission.READ_CHANNEL)
def note_read(request: Request, project: str, channel: str) -> None:
    mark_read(request.actor, access.get_channel(request.actor, channel), read_number(request.POST.get("seq")) or 0)


@requires(Permission.READ_CHANNEL)
def search(request: Request, project: str) -> HttpResponse:
    query, before = request.GET.get("q", ""), read_number(request.GET.get("before"))
    found = list(access.find_messages(request.actor, query, before=before)[: PAGE_SIZE + 1])
    hits = [(message, find_excerpt(message.text, query)) for message in found[:PAGE_SIZE]]
    return render(
        request, "room/search.html", {"query": query, "hits": hits, "more": found[PAGE_SIZE:] and hits[-1][0].pk}
    )


@requires(Permission.ENTER_PROJECT)
def show_sidebar(request: Request, project: str) -> HttpResponse:
    return render(request, "room/sidebar_only.html")
