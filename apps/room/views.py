from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe

from apps.chat import access
from apps.chat.models import MAX_MESSAGE_CHARACTERS, Channel, Message
from apps.core.buttons import button
from apps.core.permissions import Actor, Permission, Request, requires
from apps.core.text import make_storable, read_number
from apps.room.rendering import render_messages, render_working
from apps.turns.sending import send_message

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
    context = {
        **_load_history(actor, found, before=until + 1),
        "at": at,
        "newer": until + 1 if until < found.last_seq else None,
        "working": render_working(found, for_guest=actor.is_guest),
        "team": team,
        "is_scripted": any(worker.account and worker.account.scripted for worker in team),
        "can_post": access.can_post(actor, found),
        "max_characters": MAX_MESSAGE_CHARACTERS,
    }
    return render(request, "room/channel.html", context)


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


@button(Permission.POST)
def post_message(request: Request, project: str, channel: str) -> None:
    actor, form = request.actor, request.POST
    found = access.get_channel(actor, channel)
    quoted = read_number(form.get("reply_to"))
    send_message(
        actor,
        found,
        form.get("text", "").replace("\r\n", "\n"),
        key=make_storable(form.get("key", ""))[:100],
        reply_to=access.get_message(actor, found, quoted) if quoted else None,
    )


@requires(Permission.ENTER_PROJECT)
def show_sidebar(request: Request, project: str) -> HttpResponse:
    return render(request, "room/sidebar_only.html")
