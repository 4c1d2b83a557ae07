"""Draws messages once for the page and for the socket. The result is the same for all members, or for all guests."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Prefetch, prefetch_related_objects
from django.template.loader import render_to_string

from apps.chat.access import list_messages
from apps.chat.models import Channel, Message
from apps.turns.access import list_active_turns
from apps.turns.models import Delivery

# What each kind of card shows, so that it is fetched only for the messages that have it.
CARD_RELATIONS = {
    "approval": ["approval__decided_by"],
    "continue": ["paused_chain"],
    "question": ["question__answer__person"],
    "retry": ["turn"],
}
# Past either, loading the page again is cheaper than catching up.
MAX_CHANGES = 300
MAX_CHARACTERS = 2**19


def render_messages(channel: Channel, messages: Iterable[Message], *, for_guest: bool) -> str:
    messages = list(messages)
    deliveries = Delivery.objects.select_related("worker").defer("worker__soul").order_by("id")
    prefetch_related_objects(messages, Prefetch("deliveries", deliveries))
    prefetch_related_objects(
        [each for each in messages if each.reply_to_id], "reply_to__person", "reply_to__worker", "reply_to__channel"
    )
    prefetch_related_objects([each for each in messages if each.has_files], "attachments")
    for card, relations in CARD_RELATIONS.items():
        prefetch_related_objects([each for each in messages if each.card == card], *relations)
    return render_to_string("room/messages.html", _context(channel, for_guest, messages=messages))


def render_working(channel: Channel, *, for_guest: bool) -> str:
    turns = [] if for_guest else list(list_active_turns(channel))
    return render_to_string("room/working.html", _context(channel, for_guest, turns=turns)) if turns else ""


def build_update(channel_id: int, *, after: int, for_guest: bool) -> dict[str, Any] | None:
    """All that changed since event number `after`. Applying it twice does no harm."""
    channel = Channel.objects.select_related("project").filter(pk=channel_id, last_rev__gt=after).first()
    if channel is None:
        return None
    changed = list(list_messages(channel, for_guest=for_guest).filter(rev__gt=after).order_by("rev")[: MAX_CHANGES + 1])
    # Events commit in the order of their numbers, so whoever has seen one has seen all before it.
    rev = max([channel.last_rev, *(message.rev for message in changed)])
    if len(changed) <= MAX_CHANGES:
        html = render_messages(channel, sorted(changed, key=lambda each: each.seq), for_guest=for_guest)
        if len(html) <= MAX_CHARACTERS:
            return {
                "type": "update",
                "rev": rev,
                "messages": html,
                "working": render_working(channel, for_guest=for_guest),
            }
    return {"type": "reload", "rev": rev}


def _context(channel: Channel, for_guest: bool, **more: Any) -> dict[str, Any]:
    return {"channel": channel, "slug": channel.project.slug, "for_guest": for_guest, "cards": CARD_RELATIONS, **more}
