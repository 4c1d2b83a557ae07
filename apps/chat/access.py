from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from apps.chat.models import Channel, Message, Participant
from apps.core.permissions import Actor, Permission
from apps.people.models import Person
from apps.projects.access import list_people
from apps.workers.access import list_workers
from apps.workers.models import Worker


def list_channels(actor: Actor) -> QuerySet[Channel]:
    if not actor.can(Permission.READ_CHANNEL):
        return Channel.objects.none()
    places = Participant.objects.filter(person=actor.person)
    if actor.is_guest:
        return Channel.objects.filter(pk__in=places.filter(as_guest=True).values("channel"))
    return Channel.objects.filter(Q(kind=Channel.Kind.OPEN) | Q(pk__in=places.values("channel")))


def can_read(actor: Actor, channel: Channel) -> bool:
    if channel.kind == Channel.Kind.OPEN and actor.can(Permission.VIEW_TEAM):
        return True
    return list_channels(actor).filter(pk=channel.pk).exists()


def get_channel(actor: Actor, slug: str) -> Channel:
    channel = next(iter(Channel.objects.filter(slug=slug)), None)
    if channel is None or not can_read(actor, channel):
        raise Http404  # Hidden and missing must look the same.
    return channel


def can_post(actor: Actor, channel: Channel) -> bool:
    """For a channel that the actor can read, as is `can_address`."""
    return not actor.is_guest or channel.participants.filter(person=actor.person, may_post=True).exists()


def can_address(actor: Actor, channel: Channel) -> bool:
    grants = {"may_post": True, "may_address": True}
    return not actor.is_guest or channel.participants.filter(person=actor.person, **grants).exists()


def require_posting(actor: Actor, channel: Channel) -> None:
    if not can_post(actor, channel):
        raise PermissionDenied(_("You can read this channel, but not post in it."))


def list_messages(channel: Channel, *, for_guest: bool) -> QuerySet[Message]:
    messages = channel.messages.select_related("person", "worker")
    return messages.filter(members_only=False) if for_guest else messages


def get_message(actor: Actor, channel: Channel, pk: int) -> Message:
    message = list_messages(channel, for_guest=actor.is_guest).filter(pk=pk, deleted_at=None).first()
    if message is None:
        raise Http404
    return message


def list_team(channel: Channel) -> QuerySet[Worker]:
    workers = list_workers().defer("soul")
    return workers if channel.has_all_workers else workers.filter(pk__in=channel.workers.values("pk"))


def list_audience(channel: Channel) -> QuerySet[Person]:
    """Everyone who can read the channel."""
    members = Q(pk__in=list_people(channel.project, guests=False).values("pk"))
    if channel.kind != Channel.Kind.OPEN:
        members &= Q(pk__in=channel.participants.values("person"))
    guests = Q(pk__in=channel.participants.filter(as_guest=True).values("person"))
    return list_people(channel.project).filter(members | guests)
