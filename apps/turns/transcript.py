"""Messages as a worker reads them."""

from django.db.models import Q, QuerySet

from apps.chat.models import Channel, Message, Trust
from apps.core.prompts import defuse, render_prompt
from apps.core.text import shorten

MAX_QUOTE = 500


def list_conversation(channel: Channel, trust: str) -> QuerySet[Message]:
    """What was said, without commands and notices. A report from a linked channel counts, but not for guests."""
    said = ~Q(kind=Message.Kind.SYSTEM) & ~Q(card="command")
    messages = channel.messages.filter(said | Q(card="report") if trust == Trust.FULL else said, deleted_at=None)
    return messages.select_related("person", "worker").defer("html", "worker__soul")


def describe_message(message: Message, trust: str, *, length: int | None = None, files: str = "") -> str:
    """For a seat of this trust. `files` is the folder where it has been given the attachments, if it has."""
    text = message.text[:length]
    quoted = message.reply_to if message.reply_to_id and length is None else None
    from_elsewhere = quoted is not None and quoted.channel_id != message.channel_id
    if quoted and trust != Trust.FULL and (from_elsewhere or quoted.members_only):
        quoted = None
    return render_prompt(
        "message",
        message=message,
        text=defuse(text),
        missing=len(message.text) - len(text),
        untrusted=message.trust != Trust.FULL and trust == Trust.FULL,
        quoted=quoted,
        quote=quoted and defuse(quoted.text if from_elsewhere else shorten(quoted.text, MAX_QUOTE)),
        attachments=list_attachments(message, quoted if from_elsewhere else None),
        files=files,
    )


def list_attachments(*messages: Message | None) -> list:
    return [each for message in messages if message and message.has_files for each in message.attachments.all()]


def take_newest(messages: QuerySet[Message], *, count: int, characters: int, each: int) -> tuple[list[Message], bool]:
    """As many as fit, oldest first, and whether there were more."""
    found, kept = list(messages.order_by("-seq")[: count + 1]), []
    for message in found[:count]:
        characters -= min(len(message.text), each)
        if characters < 0:
            break
        kept.append(message)
    return kept[::-1], len(kept) < len(found)
