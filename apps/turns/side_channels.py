"""Work taken aside into a linked channel, with seats of its own, which reports back."""

from functools import partial

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from apps.chat.access import can_read, list_audience
from apps.chat.actions import open_channel
from apps.chat.events import lock_channel, post_notice
from apps.chat.inbox import ping
from apps.chat.models import Channel, Message, Ping, Trust
from apps.core.locks import lock_project
from apps.core.permissions import Actor, Permission
from apps.core.text import shorten
from apps.people.models import Person
from apps.projects.access import list_members
from apps.turns.commands import command
from apps.turns.models import Chain, Turn
from apps.turns.queueing import TurnEnded
from apps.turns.sending import send_message
from apps.workers.models import Worker

OPENED = gettext_noop("%(person)s took this aside, into “%(name)s”.")
REPORTS = gettext_noop("%(who)s reports from “%(name)s”:")
REPORTED = gettext_noop("%(who)s reported back to “%(name)s”.")


def open_side_channel(actor: Actor, parent: Channel, name: str) -> Channel:
    """With the parent's workers and members, and none of its guests. Call it inside a transaction."""
    lock_project(parent.project_id)
    lock_channel(parent)
    kind = Channel.Kind.PRIVATE if parent.is_confidential else Channel.Kind.OPEN
    side = Channel(parent=parent, kind=kind, name=shorten(name, 60), coordinator=parent.coordinator)
    side.has_all_workers = parent.has_all_workers
    members = list_audience(parent).filter(pk__in=list_members(actor.project).values("pk"))
    open_channel(actor, side, workers=parent.workers.all(), people=members if parent.is_confidential else ())
    post_notice(parent, OPENED, card="link", person=actor.person.display_name, name=side.name, slug=side.slug)
    return side


@transaction.atomic
def take_message_aside(actor: Actor, message: Message, *, name: str, text: str) -> Channel:
    side = open_side_channel(actor, message.channel, name)
    send_message(actor, side, text, reply_to=message)
    return side


def report_to_parent(side: Channel, who: Person | Worker, text: str) -> None:
    """The project and the side channel must be locked. The parent's workers read it on their next turn."""
    parent = side.parent
    assert parent
    name = str(who) if isinstance(who, Worker) else who.display_name
    report = post_notice(parent, REPORTS, card="report", body=text, who=name, name=side.name, slug=side.slug)
    post_notice(side, REPORTED, card="link", who=name, name=parent.name, slug=parent.slug)
    Channel.objects.filter(pk=side.pk).update(has_reported=True)
    if side.opened_by and side.opened_by != who:
        ping([side.opened_by], report, Ping.Kind.MENTION)


def report_when_quiet(event: TurnEnded) -> None:
    """Unless someone has reported, the reply with which the work first comes to rest is the report."""
    turn = event.turn
    if turn.channel.parent_id and not turn.channel.has_reported and turn.state == Turn.State.DONE:
        transaction.on_commit(partial(_report_last_reply, turn.channel), robust=True)


@transaction.atomic
def _report_last_reply(side: Channel) -> None:
    lock_project(side.project_id)
    lock_channel(side)
    side.refresh_from_db(fields=["has_reported"])
    waits = Ping.objects.filter(message__channel=side, kind=Ping.Kind.QUESTION)
    replies = side.messages.filter(kind=Message.Kind.WORKER, trust=Trust.FULL, deleted_at=None).order_by("-seq")
    if not (side.has_reported or side.turns.filter(ended_at=None).exists() or waits.exists()) and (
        last := replies.first()
    ):
        assert last.worker and side.parent
        starter = Chain.objects.filter(pk=last.chain_id or 0).values("starter")
        if list_audience(side.parent).filter(pk__in=starter).exists():
            report_to_parent(side, last.worker, last.text)


@command(
    "report",
    Permission.MANAGE_CHANNELS,
    gettext_lazy("Send a summary to the channel that this one came from, and close it"),
)
def report_and_close(actor: Actor, channel: Channel, text: str) -> None:
    if channel.parent is None or not can_read(actor, channel.parent):
        raise ValidationError({"text": _("This channel has no parent that you can report to.")})
    if not text:
        raise ValidationError({"text": _("Write the summary after /report.")})
    report_to_parent(channel, actor.person, text)
    Channel.objects.filter(pk=channel.pk).update(closed_at_seq=F("last_seq"))
