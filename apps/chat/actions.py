"""Opens channels, and changes who and what is in them."""

from collections.abc import Iterable
from uuid import uuid4

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, F
from django.utils.text import slugify
from django.utils.translation import gettext as _

from apps.audit import actions as audit
from apps.chat.access import require_managing
from apps.chat.models import Channel, Participant
from apps.core import live
from apps.core.locks import lock_project
from apps.core.permissions import Actor, Permission, Role
from apps.people.models import Person
from apps.projects.access import find_actor
from apps.workers.models import Worker


def choose_slug(name: str, *, guessable: bool = True) -> str:
    """A private channel's is random, so that nobody can find it by trying to take its name."""
    stem = slugify(name.lower().replace("đ", "d"))[:40].strip("-_")
    if guessable and stem and not Channel.objects.filter(slug=stem).exists():
        return stem
    return f"{stem or 'channel'}-{uuid4().hex[:8]}"


@transaction.atomic
def open_channel(
    actor: Actor, channel: Channel, *, workers: Iterable[Worker] = (), people: Iterable[Person] = ()
) -> Channel:
    """`people` join a private or direct channel beside the actor."""
    lock_project(actor.project.pk)
    channel.project, channel.opened_by = actor.project, actor.person
    channel.slug = channel.slug or choose_slug(channel.name, guessable=not channel.is_confidential)
    _save(actor, channel, list(workers))
    if channel.is_confidential:
        for person in dict.fromkeys([actor.person, *people]):
            _admit(actor, channel, person, guests=False)
    return channel


@transaction.atomic
def change_channel(actor: Actor, channel: Channel, *, workers: Iterable[Worker]) -> Channel:
    require_managing(actor, channel)
    return _save(actor, channel, list(workers))


def _save(actor: Actor, channel: Channel, workers: list[Worker]) -> Channel:
    if channel.coordinator and not channel.has_all_workers and channel.coordinator not in workers:
        raise ValidationError({"coordinator": _("The coordinator must be one of the channel's workers.")})
    live.recheck_access_on_commit()
    return audit.save(actor, channel, related={"workers": workers})


@transaction.atomic
def open_direct_channel(actor: Actor, other: Person | Worker) -> Channel:
    """The one that the two already have, if any."""
    lock_project(actor.project.pk)
    workers = [other] if isinstance(other, Worker) else []
    people = {actor.person} if isinstance(other, Worker) else {actor.person, other}
    found = Channel.objects.filter(kind=Channel.Kind.DIRECT, coordinator=workers[0] if workers else None)
    for person in people:
        found = found.filter(pk__in=Participant.objects.filter(person=person, as_guest=False).values("channel"))
    if known := found.alias(size=Count("participants")).filter(size=len(people)).first():
        return known
    name = other.display_name if workers else ", ".join(sorted(person.display_name for person in people))
    channel = Channel(
        kind=Channel.Kind.DIRECT, name=name[:100], slug=f"direct-{uuid4().hex[:10]}", has_all_workers=False
    )
    channel.coordinator = workers[0] if workers else None
    return open_channel(actor, channel, workers=workers, people=people)


def close_channel(actor: Actor, channel: Channel) -> None:
    """It leaves the sidebar until its next message. Nothing is lost."""
    require_managing(actor, channel)
    Channel.objects.filter(pk=channel.pk).update(closed_at_seq=F("last_seq"))
    audit.record(actor, "closed", channel)


@transaction.atomic
def set_participant(actor: Actor, channel: Channel, person: Person, **grants: bool) -> Participant:
    """Adds a member to a private channel, or a guest to any but a direct one. `grants` are a guest's."""
    require_managing(actor, channel)
    if channel.kind == Channel.Kind.DIRECT:
        raise ValidationError({"person": _("A direct channel takes nobody else. Open a private one.")})
    lock_project(actor.project.pk)
    return _admit(actor, channel, person, guests=True, **grants)


def _admit(actor: Actor, channel: Channel, person: Person, *, guests: bool, **grants: bool) -> Participant:
    theirs = find_actor(person, pk=channel.project_id)
    if theirs is None or (theirs.is_guest and not guests):
        raise ValidationError({"person": _("%s is not a member of this project.") % person.display_name})
    if theirs.is_guest and not actor.can(Permission.MANAGE_MEMBERS):
        raise PermissionDenied(_("Only a project admin can let a guest in."))
    if not (theirs.is_guest or channel.is_confidential):
        raise ValidationError({"person": _("Every member can already read an open channel.")})
    place = channel.participants.filter(person=person).first()
    place = place or Participant(project=actor.project, channel=channel, person=person)
    place.as_guest = theirs.role == Role.GUEST
    place.may_address = place.as_guest and grants.get("may_address", False)
    place.may_post = place.may_address or (place.as_guest and grants.get("may_post", False))
    live.recheck_access_on_commit()
    return audit.save(actor, place)


@transaction.atomic
def remove_participant(actor: Actor, place: Participant) -> None:
    if place.person != actor.person:
        require_managing(actor, place.channel)
    lock_project(actor.project.pk)
    if place.channel.kind == Channel.Kind.DIRECT:
        raise ValidationError(_("Nobody leaves a direct channel. Close it instead."))
    if not (place.as_guest or place.channel.participants.filter(as_guest=False).exclude(pk=place.pk).exists()):
        raise ValidationError(_("Nobody could read the channel afterwards. Close it instead."))
    live.recheck_access_on_commit()
    audit.delete(actor, place)
