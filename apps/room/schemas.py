"""Messages as the API gives them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from apps.chat.models import Attachment, Message
from apps.turns.models import Delivery


class Posted(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    seq: int


class Author(BaseModel):
    kind: str
    handle: str


class FileOut(BaseModel):
    id: int
    name: str
    size: int


class DeliveryOut(BaseModel):
    worker: str
    state: str
    reason: str


class MessageOut(Posted):
    channel: str
    text: str
    author: Author
    reply_to: int | None
    created_at: datetime
    edited_at: datetime | None
    files: list[FileOut]
    deliveries: list[DeliveryOut]


def describe_messages(messages: Iterable[Message], *, for_guest: bool) -> list[MessageOut]:
    messages = list(messages)
    files, deliveries = defaultdict(list), defaultdict(list)
    for file in Attachment.objects.filter(message__in=[each.pk for each in messages if each.has_files]).order_by("id"):
        files[file.message_id].append(FileOut(id=file.pk, name=file.name, size=file.size))
    owed: Any = Delivery.objects.filter(message__in=[each.pk for each in messages]).order_by("id")
    for message, worker, state, reason in owed.values_list("message", "worker__handle", "state", "reason"):
        deliveries[message].append(DeliveryOut(worker=worker, state=state, reason="" if for_guest else reason))
    return [
        MessageOut(
            id=each.pk,
            seq=each.seq,
            channel=each.channel.slug,
            text=each.text,
            author=Author(kind=each.kind, handle=each.author.handle if each.author else "agentroom"),
            reply_to=each.reply_to_id,
            created_at=each.created_at,
            edited_at=each.edited_at,
            files=files[each.pk],
            deliveries=deliveries[each.pk],
        )
        for each in messages
    ]
