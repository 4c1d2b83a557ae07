import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.http import StreamingHttpResponse
from django_scopes import scope
from ninja import Field, Query, Router, Schema, Status

from apps.chat.access import can_read, get_channel, get_message, list_messages
from apps.chat.models import Channel, Message
from apps.core.api import Body, Items
from apps.core.handler import in_thread
from apps.core.hub import hub
from apps.core.permissions import Actor, Permission, Request
from apps.projects.access import find_actor
from apps.projects.gate import Needs
from apps.turns.sending import send_message

router = Router()
MESSAGES = "/projects/{project}/channels/{channel}/messages"
MAX_WAIT_SECONDS = 300


class MessageIn(Body):
    text: str
    key: str | None = Field(None, max_length=100)
    reply_to: int | None = Field(None, ge=1, lt=2**63)


class Posted(Schema):
    id: int
    seq: int


class Author(Schema):
    kind: str
    handle: str


class MessageOut(Posted):
    text: str
    author: Author
    reply_to: int | None = Field(alias="reply_to_id")
    created_at: datetime
    edited_at: datetime | None

    @staticmethod
    def resolve_author(message: Message) -> dict[str, str]:
        return {"kind": message.kind, "handle": message.author.handle if message.author else "agentroom"}


class Window(Schema):
    after: int = Field(0, ge=0, lt=2**63)
    limit: int = Field(100, ge=1, le=500)
    wait: float = Field(0, ge=0, le=MAX_WAIT_SECONDS)


@router.post(MESSAGES, auth=Needs(Permission.POST), response={201: Posted})
def post_message(request: Request, project: str, channel: str, body: MessageIn) -> Status:
    actor = request.actor
    found = get_channel(actor, channel)
    reply_to = get_message(actor, found, body.reply_to) if body.reply_to else None
    return Status(201, send_message(actor, found, body.text, key=body.key or "", reply_to=reply_to))


@router.get(MESSAGES, auth=Needs(Permission.READ_CHANNEL), response=Items[MessageOut])
def get_messages(request: Request, project: str, channel: str, window: Query[Window]) -> Any:
    """Oldest first. With `wait`, it answers as soon as there is one, or with none after that many seconds."""
    found = get_channel(request.actor, channel)
    messages = _read(request.actor, found, window) if found.last_seq > window.after else []
    if messages or not window.wait:
        return {"items": messages}
    return StreamingHttpResponse(_wait(request.actor, found, window), content_type="application/json")


def _read(actor: Actor, channel: Channel, window: Window) -> list[Message]:
    messages = list_messages(channel, for_guest=actor.is_guest).filter(seq__gt=window.after, deleted_at=None)
    return list(messages.defer("html", "worker__soul").order_by("seq")[: window.limit])


def _read_again(actor: Actor, channel: Channel, window: Window) -> list[MessageOut] | None:
    """None if the reader has lost access while waiting."""
    with scope(project=channel.project_id):
        if not channel.messages.filter(seq__gt=window.after).exists():
            return []
        actor.person.refresh_from_db(fields=["is_active", "is_site_admin"])
        current = find_actor(actor.person, pk=channel.project_id)
        if current is None or not can_read(current, channel):
            return None
        return [MessageOut.from_orm(message) for message in _read(current, channel, window)]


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
    yield b'{"items": [%b]}' % ", ".join(each.model_dump_json() for each in found or []).encode()
