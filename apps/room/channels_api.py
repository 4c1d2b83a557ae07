"""The API's routes for channels."""

from typing import Any

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Query, Router, Schema, Status

from apps.chat import actions
from apps.chat.access import get_channel, list_channels
from apps.chat.models import Channel
from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request
from apps.projects.access import list_members, list_people
from apps.projects.gate import Needs
from apps.workers.api import find_workers

router = Router()
CHANNELS = "/projects/{project}/channels"
PARTICIPANT = CHANNELS + "/{channel}/participants/{email}"


class ChannelIn(Body):
    slug: str
    name: str
    private: bool = False
    members: list[str] = []
    workers: list[str] | None = None
    coordinator: str | None = None
    wakes_coordinator: bool = True


class ChannelOut(Schema):
    slug: str
    name: str
    kind: str
    private: bool
    last_seq: int

    @staticmethod
    def resolve_private(channel: Channel) -> bool:
        return channel.is_confidential


class Grants(Body):
    may_post: bool = False
    may_address: bool = False


@router.post(CHANNELS, auth=Needs(Permission.MANAGE_CHANNELS), response={201: ChannelOut})
def create_channel(request: Request, project: str, body: ChannelIn) -> Status:
    actor, emails = request.actor, {email.lower() for email in body.members}
    people = list(list_members(actor.project).filter(email__in=emails))
    if unknown := emails - {person.email for person in people}:
        raise ValidationError({"members": _("%s is not a member of this project.") % ", ".join(sorted(unknown))})
    channel = Channel(slug=body.slug, name=body.name, has_all_workers=body.workers is None)
    channel.kind = Channel.Kind.PRIVATE if body.private else Channel.Kind.OPEN
    channel.coordinator = find_workers([body.coordinator], "coordinator")[0] if body.coordinator else None
    channel.wakes_coordinator = body.wakes_coordinator
    workers = find_workers(body.workers or [], "workers")
    return Status(201, actions.open_channel(actor, channel, workers=workers, people=people))


@router.get(CHANNELS, auth=Needs(Permission.READ_CHANNEL), response=Items[ChannelOut])
def get_channels(request: Request, project: str, paging: Query[Paging]) -> Any:
    return paging.cut(list_channels(request.actor).order_by("id"))


@router.put(PARTICIPANT, auth=Needs(Permission.MANAGE_CHANNELS), response={204: None})
def set_participant(request: Request, project: str, channel: str, email: str, body: Grants) -> Status:
    """Adds a member to a private channel, or a guest to a channel. The grants are a guest's."""
    found = get_channel(request.actor, channel)
    person = get_object_or_404(list_people(request.actor.project), email=email.lower())
    actions.set_participant(request.actor, found, person, **body.model_dump())
    return Status(204, None)


@router.delete(PARTICIPANT, auth=Needs(Permission.MANAGE_CHANNELS), response={204: None})
def remove_participant(request: Request, project: str, channel: str, email: str) -> Status:
    places = get_channel(request.actor, channel).participants
    actions.remove_participant(request.actor, get_object_or_404(places, person__email=email.lower()))
    return Status(204, None)
