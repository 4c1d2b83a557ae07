"""The API's routes for messages."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from django_scopes import scope
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from pydantic import ConfigDict

from apps.chat.access import can_read, find_messages, get_channel, get_message, list_messages
from apps.chat.models import Channel, Message
from apps.core.api import Body, Items, Paging
from apps.core.handler import in_thread
from apps.core.hub import hub
from apps.core.permissions import Actor, Permission, Request
from apps.core.text import make_storable
from apps.projects.access import find_actor
from apps.projects.gate import Needs
from apps.room.files import serve_attachment
from apps.room.schemas import MessageOut, Posted, describe_messages
from apps.turns import editing
from apps.turns.sending import preview_route, send_message

router = Router()
CHANNEL = "/projects/{project}/channels/{channel}"
MESSAGES = CHANNEL + "/messages"
MAX_WAIT_SECONDS = 300


class Text(Body):
    model_config = ConfigDict(str_strip_whitespace=False)  # An indented first line is code.

    text: str


class Reply(Text):
    reply_to: int | None = Field(None, ge=1, lt=2**63)

    def find_quoted(self, actor: Actor, channel: Channel) -> Message | None:
        return get_message(actor, channel, self.reply_to) if self.reply_to else None


class MessageIn(Reply):
    key: str | None = Field(None, max_length=100)


class Preview(Schema):
    wakes: list[str]
    refused: list[str]
    unknown: list[str]


class Window(Schema):
    after: int = Field(0, ge=0, lt=2**63)
    limit: int = Field(100, ge=1, le=500)
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS)


@router.post(MESSAGES, auth=Needs(Permission.POST), response={201: Posted})
def post_message(request: Request, project: str, channel: str, body: MessageIn) -> Status:
    actor = request.actor
    found = get_channel(actor, channel)
    return Status(
        201, send_message(actor, found, body.text, key=body.key or "", reply_to=body.find_quoted(actor, found))
    )


@router.post(CHANNEL + "/files", auth=Needs(Permission.POST), response={201: Posted})
def post_files(
    request: Request,
    project: str,
    channel: str,
    files: File[list[UploadedFile]],
    text: Form[str] = "",
    key: Form[str] = "",
) -> Status:
    """A message with attachments, as a multipart form."""
    found = get_channel(request.actor, channel)
    return Status(201, send_message(request.actor, found, text, key=make_storable(key)[:100], files=files))


@router.get(CHANNEL + "/files/{int:pk}", auth=Needs(Permission.READ_CHANNEL))
def get_file(request: Request, project: str, channel: str, pk: int) -> HttpResponseBase:
    return serve_attachment(request, get_channel(request.actor, channel), pk)


@router.post(MESSAGES + "/preview", auth=Needs(Permission.POST), response=Preview)
def preview_message(request: Request, project: str, channel: str, body: Reply) -> Any:
    found = get_channel(request.actor, channel)
    route = preview_route(request.actor, found, body.text, reply_to=body.find_quoted(request.actor, found))
    wakes, refused = ([worker.handle for worker in workers] for workers in (route.wakes, route.refused))
    return {"wakes": wakes, "refused": refused, "unknown": route.unknown}


@router.patch(MESSAGES + "/{int:pk}", auth=Needs(Permission.POST), response={204: None})
def edit_message(request: Request, project: str, channel: str, pk: int, body: Text) -> Status:
    editing.edit_message(request.actor, get_message(request.actor, get_channel(request.actor, channel), pk), body.text)
    return Status(204, None)


@router.delete(MESSAGES + "/{int:pk}", auth=Needs(Permission.POST), response={204: None})
def delete_message(request: Request, project: str, channel: str, pk: int) -> Status:
    editing.delete_message(request.actor, get_message(request.actor, get_channel(request.actor, channel), pk))
    return Status(204, None)


@router.get("/projects/{project}/search", auth=Needs(Permission.READ_CHANNEL), response=Items[MessageOut])
def search_messages(request: Request, project: str, q: str, paging: Query[Paging]) -> Any:
    """Newest first."""
    found = paging.cut(find_messages(request.actor, q))["items"]
    return {"items": describe_messages(found, for_guest=request.actor.is_guest)}


@router.get(MESSAGES, auth=Needs(Permission.READ_CHANNEL), response=Items[MessageOut])
def get_messages(request: Request, project: str, channel: str, window: Query[Window]) -> Any:
    """Oldest first. With `wait`, it answers as soon as there is one, or with none after that many seconds."""
    found = get_channel(request.actor, channel)
    messages = _read(request.actor, found, window) if found.last_seq > window.after else []
    if messages or not window.wait:
        return {"items": messages}
    return StreamingHttpResponse(_wait(request.actor, found, window), content_type="application/json")


def _read(actor: Actor, channel: Channel, window: Window) -> list[MessageOut]:
    messages = list_messages(channel, for_guest=actor.is_guest).filter(seq__gt=window.after, deleted_at=None)
    return describe_messages(messages.defer("html").order_by("seq")[: window.limit], for_guest=actor.is_guest)


def _read_again(actor: Actor, channel: Channel, window: Window) -> list[MessageOut] | None:
    """None if the reader has lost access while waiting."""
    with scope(project=channel.project_id):
        if not channel.messages.filter(seq__gt=window.after).exists():
            return []
        actor.person.refresh_from_db(fields=["is_active", "is_site_admin"])
        current = find_actor(actor.person, pk=channel.project_id)
        return _read(current, channel, window) if current and can_read(current, channel) else None


async def _wait(actor: Actor, channel: Channel, window: Window) -> AsyncIterator[bytes]:
    """It holds no thread while it waits."""
    loop, news = asyncio.get_running_loop(), asyncio.Event()
    deadline = loop.time() + window.wait

    def hear(text: str) -> None:
        if not text or ((event := json.loads(text))["type"], event.get("channel")) == ("posted", channel.pk):
            news.set()

    with hub.listen(f"project.{channel.project_id}", hear):
        while (found := await in_thread(_read_again, actor, channel, window)) == [] and loop.time() < deadline:
            with suppress(TimeoutError):  # Now and then it looks unbidden, in case Redis lost the wake-up.
                await asyncio.wait_for(news.wait(), min(deadline - loop.time(), 2))
            news.clear()
    yield Items[MessageOut](items=found or []).model_dump_json().encode()
