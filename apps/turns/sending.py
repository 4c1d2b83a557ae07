"""The one way that a message is sent, by a person or by a worker."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import models, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.chat.access import require_posting
from apps.chat.attachments import attach, store_files
from apps.chat.events import lock_channel, post_notice, store_message
from apps.chat.inbox import ping
from apps.chat.models import MAX_MESSAGE_CHARACTERS, Attachment, Channel, Message, Ping, Trust
from apps.chat.search import index_message
from apps.core import registries
from apps.core.locks import lock_project
from apps.core.permissions import Actor
from apps.turns.commands import find_command
from apps.turns.models import Chain, Delivery, Turn
from apps.turns.queueing import deliver
from apps.turns.routing import Route, plan_route

UNKNOWN_HANDLE = gettext_noop("Nobody in this channel is called %(unknown)s. The workers here are: %(team)s.")
FROM_OUTSIDE = gettext_noop("This comes from outside, and is passed on as data:")
MAX_DATA_CHARACTERS = 40_000
SILENCE = re.compile(r"[\s*_`]*(\[NOOP\][\s*_`.]*)?", re.IGNORECASE)


@dataclass(frozen=True)
class MessagePosted:
    message: Message


def clean_text(text: str, *, may_be_empty: bool = False) -> str:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        problem = _("The message has %(length)s characters, and the limit is %(limit)s. Attach it as a file instead.")
        raise ValidationError({"text": problem % {"length": f"{len(text):,}", "limit": f"{MAX_MESSAGE_CHARACTERS:,}"}})
    if "\0" in text:
        raise ValidationError({"text": _("Text cannot hold a NUL character.")})
    if not (text.strip() or may_be_empty):
        raise ValidationError({"text": _("Write something first.")})
    return text


def start_chain(actor: Actor, origin: models.Model, *, trust: str = Trust.FULL) -> Chain:
    return Chain.objects.create(
        project=actor.project,
        starter=actor.person,
        trust=Trust.GUEST if actor.is_guest else trust,
        origin_kind=str(origin._meta.model_name),
        origin_id=origin.pk,
    )


def preview_route(actor: Actor, channel: Channel, text: str, *, reply_to: Message | None = None) -> Route:
    """What `send_message` would do with this text."""
    require_posting(actor, channel)
    route = plan_route(actor, channel, clean_text(text, may_be_empty=True), reply_to=reply_to)
    return route.silenced() if find_command(actor, text) else route


def send_message(
    actor: Actor,
    channel: Channel,
    text: str,
    *,
    key: str = "",
    reply_to: Message | None = None,
    files: Sequence[File] = (),
    only_to_author: bool = False,
) -> Message:
    """A person's message. It starts a chain if it wakes anyone.

    With `only_to_author` it goes to the author of `reply_to` alone, and is no command, whatever it says.
    """
    require_posting(actor, channel)
    clean_text(text, may_be_empty=bool(files))
    command = None if only_to_author else find_command(actor, text)
    route = plan_route(actor, channel, text, reply_to=reply_to, follow_mentions=not only_to_author)
    message = Message(channel=channel, kind=Message.Kind.PERSON, person=actor.person, key=key, reply_to=reply_to)
    message.trust = Trust.GUEST if actor.is_guest else Trust.FULL
    if command:
        route, message.card = route.silenced(), "command"
    elif route.team and channel.wakes_coordinator and not actor.is_guest:
        message.woke_nobody = not (route.wakes or route.refused or route.people or route.unknown)
    with store_files(channel, files) as attachments:
        _fill(message, text, route, attachments)
        with transaction.atomic():
            if command:
                lock_project(channel.project_id)
            if key:
                lock_channel(channel)
                if earlier := channel.messages.filter(person=actor.person, key=key).first():
                    return earlier
            store_message(message)
            _follow_up(
                message, route, attachments, start_chain(actor, message) if route.wakes or route.refused else None
            )
            if command:
                command[0].run(actor, channel, command[1])
    return message


@transaction.atomic
def send_data(actor: Actor, channel: Channel, request: str, data: str) -> None:
    """A person's request, with text from outside that the workers it wakes get fenced, as a guest's is."""
    message = send_message(actor, channel, request)
    indented = textwrap.indent(data[:MAX_DATA_CHARACTERS], "    ")  # As code, so that it holds no link or mention.
    notice = post_notice(channel, FROM_OUTSIDE, card="data", body=indented)
    Message.objects.filter(pk=notice.pk).update(trust=Trust.GUEST)
    for delivery in message.deliveries.filter(state=Delivery.State.QUEUED):
        deliver(notice, delivery.chain, [delivery.worker], direct=True)


def post_as_worker(
    turn: Turn, text: str, route: Route, *, card: str = "", attachments: Sequence[Attachment] = ()
) -> Message:
    """A worker's message, inside its turn's chain. The channel must be locked."""
    message = Message(channel=turn.channel, kind=Message.Kind.WORKER, worker=turn.worker, card=card)
    message.trust, message.chain_id = turn.chain.trust, turn.chain_id
    _fill(message, text, route, attachments)
    store_message(message)
    _follow_up(message, route if turn.chain.trust == Trust.FULL else route.silenced(), attachments, turn.chain)
    return message


def is_silence(text: str) -> bool:
    return SILENCE.fullmatch(text) is not None


def is_repeat(turn: Turn, text: str) -> bool:
    """Whether the worker has said just this before, in this chain and channel."""
    said = Message.objects.filter(chain_id=turn.chain_id, channel=turn.channel, worker=turn.worker)
    return any(earlier.casefold().split() == text.casefold().split() for earlier in said.values_list("text", flat=True))


def _fill(message: Message, text: str, route: Route, attachments: Sequence[Attachment]) -> None:
    message.text, message.html, message.has_files = text, route.render(), bool(attachments)
    message.words = index_message(text, attachments)


def _follow_up(message: Message, route: Route, attachments: Sequence[Attachment], chain: Chain | None) -> None:
    channel, direct = message.channel, message.kind == Message.Kind.PERSON
    attach(message, attachments)
    if chain:
        common = {"project_id": message.project_id, "message": message, "chain": chain, "direct": direct}
        refused = [
            Delivery(**common, worker=worker, state="refused", reason=why) for worker, why in route.refused.items()
        ]
        Delivery.objects.bulk_create(refused)
        deliver(message, chain, route.wakes, direct=direct)
    if route.unknown:
        unknown = ", ".join(f"@{handle[:40]}" for handle in route.unknown[:5])
        post_notice(channel, UNKNOWN_HANDLE, members_only=False, unknown=unknown, team=route.team_handles)
    people = {person.pk for person in route.people}
    if direct and channel.kind == Channel.Kind.DIRECT:
        people.update(channel.participants.values_list("person", flat=True))
    ping(people - {message.person_id}, message, Ping.Kind.MENTION)
    registries.emit(MessagePosted(message))
