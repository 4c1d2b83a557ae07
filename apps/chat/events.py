"""Numbers a channel's events under its row lock.

That lock also orders every change to the channel's deliveries, turns and approvals.
Take it first, and the audit log's last.
"""

from collections.abc import Iterable
from typing import Any

from django.db import connection

from apps.chat.models import Channel, Message
from apps.chat.search import index_words
from apps.core import live
from apps.core.markdown import render_markdown


def announce(channel: Channel, kind: str, **facts: Any) -> None:
    """Tells open pages now. For what is not stored, such as streaming text."""
    live.publish(f"project.{channel.project_id}", {"type": kind, "channel": channel.pk, **facts})


def announce_on_commit(channel: Channel, kind: str, **facts: Any) -> None:
    live.publish_on_commit(f"project.{channel.project_id}", {"type": kind, "channel": channel.pk, **facts})


def lock_channel(channel: Channel) -> None:
    """Begins an event: open pages catch up when the transaction commits."""
    _count(channel, messages=0)
    announce_on_commit(channel, "changed")


def store_message(message: Message) -> Message:
    """Also locks the channel."""
    channel = message.channel
    message.project_id = channel.project_id
    message.seq, message.rev = _count(channel, messages=1)
    message.save(force_insert=True)
    announce_on_commit(channel, "posted", seq=message.seq, members_only=message.members_only)
    return message


def post_notice(
    channel: Channel, phrase: str, *, card: str = "", body: str = "", members_only: bool = True, **blanks: Any
) -> Message:
    """`phrase` is marked with `gettext_noop`. `body` is someone's own Markdown, shown beneath it."""
    blanks = {name: value if isinstance(value, int) else str(value) for name, value in blanks.items()}
    notice = Message(channel=channel, kind=Message.Kind.SYSTEM, card=card, members_only=members_only)
    notice.phrase, notice.blanks, notice.text = phrase, blanks, phrase % blanks
    if body:
        notice.text, notice.html, notice.words = f"{notice.text}\n\n{body}", render_markdown(body), index_words(body)
    return store_message(notice)


def mark_changed(messages: Iterable[int | None]) -> None:
    """Has open pages draw these messages again. Their channel must be locked."""
    if ids := [pk for pk in messages if pk]:
        with connection.cursor() as cursor:
            cursor.execute(
                "UPDATE chat_message SET rev = (SELECT last_rev FROM chat_channel WHERE id = channel_id)"
                " WHERE id = ANY(%s)",
                [ids],
            )


def _count(channel: Channel, *, messages: int) -> tuple[int, int]:
    assert connection.in_atomic_block
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE chat_channel SET last_seq = last_seq + %s, last_rev = last_rev + 1 WHERE id = %s"
            " RETURNING last_seq, last_rev",
            [messages, channel.pk],
        )
        channel.last_seq, channel.last_rev = cursor.fetchone()
    return channel.last_seq, channel.last_rev
