from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.chat.events import lock_channel
from apps.core.registries import clock_duties, navigation, on
from apps.hosts.link import Link
from apps.hosts.models import get_local_host
from apps.projects.jobs import ProjectPurging
from apps.runner.protocol import Done, RemoveSeats
from apps.turns import queueing, seat_commands, side_channels  # noqa: F401  Importing them adds their commands.
from apps.turns.models import Delivery, Seat, Turn
from apps.turns.views import TURNS
from apps.workers.actions import WorkerRetired

navigation.append(TURNS.link("work", 40))
on(queueing.TurnEnded)(side_channels.report_when_quiet)


def release_expired_turns() -> None:
    expired = Turn.objects.filter(ended_at=None, lease_until__lt=timezone.now())
    for found in expired.select_related("channel"):
        with transaction.atomic():
            lock_channel(found.channel)
            if turn := expired.select_for_update(no_key=True).filter(pk=found.pk).first():
                queueing.release_turn(turn, crashed=True)


@transaction.atomic
def resend_queued_turns() -> None:
    """Redis may have lost the task, or the turn may have had to wait."""
    now = timezone.now()
    due = Turn.objects.filter(ended_at=None, state=Turn.State.QUEUED, resend_at__lte=now).order_by("id")
    turns = list(due.select_for_update(skip_locked=True, no_key=True))
    later = now + timedelta(seconds=queueing.RESEND_SECONDS)
    Turn.objects.filter(pk__in=[turn.pk for turn in turns]).update(resend_at=later)
    for turn in turns:
        queueing.send_turn(turn)


clock_duties += [release_expired_turns, resend_queued_turns]


@on(WorkerRetired)
def end_retired_turns(event: WorkerRetired) -> None:
    refused = {"state": Delivery.State.REFUSED, "reason": Delivery.Reason.RETIRED}
    for seat in Seat.objects.filter(worker=event.worker).select_related("channel"):
        lock_channel(seat.channel)
        owed = seat.deliveries.filter(state__in=[Delivery.State.QUEUED, Delivery.State.PAUSED])
        queueing.update_deliveries(owed, **refused)
        for turn in seat.turns.filter(ended_at=None):
            queueing.end_turn(turn, Turn.State.STOPPED, refused["state"], reason=refused["reason"])


@on(ProjectPurging)
def remove_seat_folders(event: ProjectPurging) -> None:
    with Link(get_local_host(), timeout=600) as link:
        link.ask(RemoveSeats(seats=list(Seat.objects.values_list("key", flat=True))), Done)
