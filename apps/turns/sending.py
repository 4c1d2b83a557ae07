"""The one way that a message is sent, by a person or by a worker."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.chat.access import require_posting
from apps.chat.events import lock_channel, post_notice, store_message
from apps.chat.models import MAX_MESSAGE_CHARACTERS, Channel, Message, Trust
from apps.core import registries
from apps.core.permissions import Actor
from apps.turns.models import Chain, Delivery, Turn
from apps.turns.queueing import deliver
from apps.turns.routing import Route, plan_route

UNKNOWN_HANDLE = gettext_noop("Nobody in this channel is called %(unknown)s. The workers here are: %(team)s.")


@dataclass(frozen=True)
class MessagePosted:
    message: Message
    route: Route


def clean_text(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        problem = _("The message has %(length)s characters, and the limit is %(limit)s. Attach it as a file instead.")
        raise ValidationError({"text": problem % {"length": f"{len(text):,}", "limit": f"{MAX_MESSAGE_CHARACTERS:,}"}})
    if "\0" in text:
        raise ValidationError({"text": _("Text cannot hold a NUL character.")})
    if not text.strip():
        raise ValidationError({"text": _("Write something first.")})
    return text


def start_chain(actor: Actor, origin: Message | Turn | Chain, *, trust: str = Trust.FULL) -> Chain:
    return Chain.objects.create(
        project=actor.project,
        starter=actor.person,
        trust=Trust.GUEST if actor.is_guest else trust,
        origin_kind=str(origin._meta.model_name),
        origin_id=origin.pk,
    )


def send_message(
    actor: Actor, channel: Channel, text: str, *, key: str = "", reply_to: Message | None = None
) -> Message:
    """A person's message. It starts a chain if it wakes anyone."""
    require_posting(actor, channel)
    channel.project = actor.project
    route = plan_route(actor, channel, clean_text(text), reply_to=reply_to)
    message = Message(channel=channel, kind=Message.Kind.PERSON, person=actor.person, key=key, reply_to=reply_to)
    message.text, message.html = text, route.render()
    message.trust = Trust.GUEST if actor.is_guest else Trust.FULL
    message.woke_nobody = not (route.wakes or route.refused or route.people or route.unknown or reply_to)
    with transaction.atomic():
        if key:
            lock_channel(channel)
            if earlier := channel.messages.filter(person=actor.person, key=key).first():
                return earlier
        store_message(message)
        if route.wakes or route.refused:
            _dispatch(message, route, start_chain(actor, message))
        _report(message, route)
    return message


def post_as_worker(turn: Turn, text: str, route: Route, *, card: str = "") -> Message:
    """A worker's message, inside its turn's chain. The channel must be locked."""
    message = Message(channel=turn.channel, kind=Message.Kind.WORKER, worker=turn.worker, card=card)
    message.text, message.html, message.trust, message.chain_id = text, route.render(), turn.chain.trust, turn.chain_id
    store_message(message)
    if turn.chain.trust == Trust.FULL:
        _dispatch(message, route, turn.chain)
        _report(message, route)
    return message


def _dispatch(message: Message, route: Route, chain: Chain) -> None:
    direct = message.kind == Message.Kind.PERSON
    common = {"project_id": message.project_id, "message": message, "chain": chain, "direct": direct}
    Delivery.objects.bulk_create(
        Delivery(**common, worker=worker, state=Delivery.State.REFUSED, reason=reason)
        for worker, reason in route.refused.items()
    )
    deliver(message, chain, route.wakes, direct=direct)


def _report(message: Message, route: Route) -> None:
    if route.unknown:
        unknown = ", ".join(f"@{handle[:40]}" for handle in route.unknown[:5])
        post_notice(message.channel, UNKNOWN_HANDLE, members_only=False, unknown=unknown, team=route.team_handles)
    registries.emit(MessagePosted(message, route))
