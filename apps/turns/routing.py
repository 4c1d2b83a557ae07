"""Decides whom a message wakes. It writes nothing, so the composer's preview asks the same question."""

from dataclasses import dataclass, field, replace

from apps.chat.access import can_address, list_audience
from apps.chat.mentions import EVERYONE, Parsed, parse_message
from apps.chat.models import Channel, Message
from apps.core.permissions import Actor
from apps.people.models import Person
from apps.turns.models import Delivery
from apps.workers.access import list_workers
from apps.workers.models import Worker

MAX_WOKEN_BY_WORKER = 3
Reason = Delivery.Reason


@dataclass
class Route:
    parsed: Parsed
    team: list[Worker]
    wakes: list[Worker] = field(default_factory=list)
    refused: dict[Worker, Reason] = field(default_factory=dict)
    people: list[Person] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    def render(self) -> str:
        workers = {worker.handle for worker in (*self.team, *self.refused)}
        return self.parsed.render(workers | {person.handle for person in self.people})

    def silenced(self) -> "Route":
        """The same text, waking nobody."""
        return replace(self, wakes=[], refused={}, unknown=[])

    @property
    def team_handles(self) -> str:
        return ", ".join(map(str, self.team)) or "—"


def plan_route(
    actor: Actor, channel: Channel, text: str, *, reply_to: Message | None = None, follow_mentions: bool = True
) -> Route:
    """The writer is `actor.worker` if there is one, and else the person."""
    parsed = parse_message(text) if follow_mentions else Parsed(parse_message(text).tokens)
    workers = {worker.handle: worker for worker in list_workers().only("handle", "name", "coordinator")}
    here = None if channel.has_all_workers else set(channel.workers.values_list("pk", flat=True))
    route = Route(parsed, [worker for worker in workers.values() if here is None or worker.pk in here])
    handles = parsed.mentioned if actor.worker else parsed.mentioned + parsed.copied
    if actor.is_guest:  # Workers elsewhere in the project are not theirs to know of.
        workers = {worker.handle: worker for worker in route.team}

    if others := [name for name in parsed.mentioned + parsed.copied if name != EVERYONE and name not in workers]:
        route.people = list(list_audience(channel).filter(handle__in=others))
        found = {person.handle for person in route.people}
        route.unknown = [name for name in others if name in handles and name not in found]

    named = route.team if EVERYONE in handles else []
    named = [*(workers[name] for name in handles if name in workers), *named]
    if reply_to and reply_to.worker:
        named.insert(0, reply_to.worker)
    if reply_to and reply_to.person and reply_to.channel_id == channel.pk and reply_to.person != actor.person:
        route.people.append(reply_to.person)
    if not (named or actor.worker or route.people) and can_address(actor, channel):
        named = _find_coordinator(channel, route.team)
    for worker in dict.fromkeys(named):
        if worker != actor.worker:
            if reason := find_obstacle(actor, channel, worker, route):
                route.refused[worker] = reason
            else:
                route.wakes.append(worker)
    return route


def _find_coordinator(channel: Channel, team: list[Worker]) -> list[Worker]:
    if not channel.wakes_coordinator:
        return []
    chosen = [worker for worker in team if worker.pk == channel.coordinator_id]
    return chosen or [worker for worker in team if worker.coordinator]


def find_obstacle(actor: Actor, channel: Channel, worker: Worker, route: Route) -> Reason | None:
    if worker not in route.team:
        return Reason.RETIRED if worker.retired_at else Reason.NOT_HERE
    if actor.worker is None:
        return None if can_address(actor, channel) else Reason.NOT_ALLOWED
    if not may_wake(actor, worker):
        return Reason.NOT_ALLOWED
    return Reason.TOO_MANY if len(route.wakes) >= MAX_WOKEN_BY_WORKER else None


def may_wake(actor: Actor, worker: Worker) -> bool:
    writer = actor.worker
    if writer is None or writer == worker:
        return True
    return not actor.is_guest and (writer.wakes_anyone or writer.can_message.filter(pk=worker.pk).exists())
