"""Changes to a message after it was sent."""

from dataclasses import dataclass
from functools import partial

from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.audit import actions as audit
from apps.chat.access import require_posting
from apps.chat.events import lock_channel, mark_changed
from apps.chat.inbox import clear_pings
from apps.chat.models import Message, Trust
from apps.chat.search import index_message
from apps.core import registries
from apps.core.permissions import Actor, Permission
from apps.turns.models import Delivery
from apps.turns.queueing import withdraw_deliveries
from apps.turns.routing import plan_route
from apps.turns.sending import clean_text


@dataclass(frozen=True)
class MessageDeleted:
    message: Message


def edit_message(actor: Actor, message: Message, text: str) -> None:
    """It wakes nobody. A worker that has yet to read the message gets the new text."""
    if message.person != actor.person:
        raise PermissionDenied(_("You can edit only your own messages."))
    require_posting(actor, message.channel)
    if actor.is_guest and message.trust != Trust.GUEST:  # It would keep the trust that they had as a member.
        raise PermissionDenied
    html = plan_route(actor, message.channel, clean_text(text, may_be_empty=message.has_files)).render()
    words = index_message(text, message.attachments.all())
    with transaction.atomic():
        _rewrite(message, text=text, html=html, words=words, edited_at=timezone.now())
        audit.record(actor, "changed", message)


@transaction.atomic
def delete_message(actor: Actor, message: Message) -> None:
    """Its text and files are destroyed. A worker that has read it already still knows it."""
    if message.kind == Message.Kind.SYSTEM:
        raise PermissionDenied(_("Notices cannot be deleted."))
    if message.person != actor.person and not actor.can(Permission.MANAGE_PROJECT):
        raise PermissionDenied(_("You can delete only your own messages."))
    _rewrite(message, text="", html="", words="", card="", has_files=False, deleted_at=timezone.now())
    withdraw_deliveries(message, Delivery.Reason.DELETED)
    registries.emit(MessageDeleted(message))
    clear_pings(message.pings.all())
    for attachment in message.attachments.all():
        transaction.on_commit(partial(default_storage.delete, attachment.path))
    message.attachments.all().delete()
    audit.record(actor, "deleted", message)


def _rewrite(message: Message, **fields: object) -> None:
    lock_channel(message.channel)
    if not Message.objects.filter(pk=message.pk, deleted_at=None).update(**fields):
        raise Http404
    quoting = message.channel.messages.filter(reply_to=message).values_list("pk", flat=True)
    mark_changed([message.pk, *quoting])
