"""What is waiting for a person, across projects, and how far they have read."""

from collections.abc import Iterable

from django.db import connection
from django.db.models import Q, QuerySet
from django_scopes import scope

from apps.chat.access import list_channels
from apps.chat.models import Channel, Message, Ping
from apps.core import live
from apps.core.permissions import Actor
from apps.people.models import Person
from apps.projects.access import find_actor


def ping(people: Iterable[Person | int | None], message: Message, kind: Ping.Kind) -> None:
    ids = [each if isinstance(each, int) else each.pk for each in people if each]
    pings = [Ping(project_id=message.project_id, person_id=pk, message=message, kind=kind) for pk in ids]
    if pings:
        Ping.objects.bulk_create(pings, ignore_conflicts=True)
        live.publish_on_commit("inbox", {"type": "inbox", "people": ids})


def clear_pings(pings: QuerySet[Ping]) -> None:
    if people := list(set(pings.values_list("person", flat=True))):
        pings.delete()
        live.publish_on_commit("inbox", {"type": "inbox", "people": people})


def list_pings(person: Person) -> QuerySet[Ping]:
    """Newest first, and only what the person can still read."""
    mine, readable = Ping._base_manager.filter(person=person), Q(pk__in=[])
    for project in mine.values_list("project", flat=True).distinct():
        if actor := find_actor(person, pk=project):
            with scope(project=project):
                shown = Q(message__members_only=False) if actor.is_guest else Q()
                readable |= shown & Q(message__channel__in=list_channels(actor))
    return mine.filter(readable).order_by("-id")


def mark_read(actor: Actor, channel: Channel, seq: int) -> None:
    """Reading settles a mention. A question or an approval stays until it is answered."""
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO chat_readmark (project_id, channel_id, person_id, seq) VALUES (%s, %s, %s, %s)"
            " ON CONFLICT (person_id, channel_id) DO UPDATE SET seq = greatest(chat_readmark.seq, excluded.seq)",
            [channel.project_id, channel.pk, actor.person.pk, min(seq, channel.last_seq)],
        )
    read = Ping.objects.filter(person=actor.person, message__channel=channel, message__seq__lte=seq)
    clear_pings(read.filter(kind__in=[Ping.Kind.MENTION, Ping.Kind.TASK]))
