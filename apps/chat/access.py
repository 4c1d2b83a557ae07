from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from apps.chat.models import Channel, Message, Participant
from apps.chat.search import search_messages
from apps.core.permissions import Actor, Permission
from apps.people.models import Person
from apps.projects.access import list_members, list_people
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
    channel.project = actor.project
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


def can_manage(actor: Actor, channel: Channel) -> bool:
    """For a channel that the actor can read. A private channel belongs to all the members in it."""
    own = channel.is_confidential or channel.opened_by_id == actor.person.pk
    return actor.can(Permission.MANAGE_PROJECT) or (own and actor.can(Permission.MANAGE_CHANNELS))


def require_managing(actor: Actor, channel: Channel) -> None:
    if not can_manage(actor, channel):
        raise PermissionDenied(_("Only an admin, or whoever opened this channel, can change it."))


def list_messages(channel: Channel, *, for_guest: bool) -> QuerySet[Message]:
    messages = channel.messages.select_related("person", "worker").defer("words", "worker__soul")
    return messages.filter(members_only=False) if for_guest else messages


def get_message(actor: Actor, channel: Channel, pk: int) -> Message:
    message = list_messages(channel, for_guest=actor.is_guest).filter(pk=pk, deleted_at=None).first()
    if message is None:
        raise Http404
    return message


def find_messages(actor: Actor, query: str, *, before: int | None = None) -> QuerySet[Message]:
    """In every channel that the actor can read, newest first."""
    messages = Message.objects.filter(channel__in=list(list_channels(actor).values_list("pk", flat=True)))
    messages = messages.filter(members_only=False) if actor.is_guest else messages
    messages = messages.filter(pk__lt=before) if before else messages
    return search_messages(messages, query).defer("words", "html").prefetch_related("channel", "person", "worker")


def list_team(channel: Channel) -> QuerySet[Worker]:
    workers = list_workers().defer("soul")
    return workers if channel.has_all_workers else workers.filter(pk__in=channel.workers.values("pk"))


def find_teammate(channel: Channel, handle: str, *, field: str) -> Worker:
    team = {worker.handle: worker for worker in list_team(channel)}
    if worker := team.get(handle.removeprefix("@").lower()):
        return worker
    facts = {"handle": handle[:40], "known": ", ".join(map(str, team.values())) or "—"}
    raise ValidationError({field: _("No worker here is called %(handle)s. The workers are: %(known)s.") % facts})


def list_audience(channel: Channel) -> QuerySet[Person]:
    """Everyone who can read the channel."""
    members = Q(pk__in=list_members(channel.project).values("pk"))
    if channel.kind != Channel.Kind.OPEN:
        members &= Q(pk__in=channel.participants.values("person"))
    guests = Q(pk__in=channel.participants.filter(as_guest=True).values("person"))
    return list_people(channel.project).filter(members | guests)
