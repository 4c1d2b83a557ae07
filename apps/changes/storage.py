"""How much room checkouts take, and giving it back without losing work."""

from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scope, scopes_disabled

from apps.audit import actions as audit
from apps.changes.host import locate, run_job
from apps.changes.models import Checkout, Repository
from apps.core.permissions import OPERATOR, Actor
from apps.core.queues import start_job_on_commit
from apps.runner.git import jobs

IDLE = timedelta(days=7)
SURVEY_EVERY = timedelta(hours=6)


def _keep_size(checkout: Checkout, report: jobs.Report) -> jobs.Report:
    checkout.size = report.size
    Checkout.objects.filter(pk=checkout.pk).update(size=report.size, surveyed_at=timezone.now())
    return report


def _locate_idle(checkout: Checkout) -> jobs.Place:
    if checkout.seat.turns.filter(ended_at=None).exists():
        raise ValidationError(_("Its worker is in the middle of a turn."), code="conflict")
    return locate(Repository.objects.get(), checkout.seat)


def survey_checkout(checkout: Checkout) -> jobs.Report:
    return _keep_size(checkout, run_job(jobs.Survey(place=locate(Repository.objects.get(), checkout.seat))))


def hold_files(actor: Actor, checkout: Checkout, paths: list[str], *, back: bool) -> None:
    if not paths:
        raise ValidationError(_("Tick at least one."))
    _keep_size(checkout, run_job(jobs.Hold(place=_locate_idle(checkout), paths=paths, back=back)))
    audit.record(actor, "restored" if back else "tidied", checkout, {"files": [None, len(paths)]})


def reclaim_checkout(actor: Actor, checkout: Checkout) -> None:
    """The host refuses one with uncommitted or unmerged work. The seat gets a new one when it next needs it."""
    merged = list(checkout.branches.exclude(merged="").values_list("merged", flat=True))
    _keep_size(checkout, run_job(jobs.Reclaim(place=_locate_idle(checkout), merged=merged)))
    Checkout.objects.filter(pk=checkout.pk).update(branch="", task_id=None)
    audit.record(actor, "reclaimed", checkout)


@transaction.atomic
def start_due_surveys() -> None:
    now = timezone.now()
    due = Checkout.objects.exclude(branch="").filter(Q(surveyed_at=None) | Q(surveyed_at__lt=now - SURVEY_EVERY))
    for pk in due.filter(used_at__lt=now - timedelta(minutes=1)).values_list("pk", flat=True)[:1]:
        Checkout.objects.filter(pk=pk).update(surveyed_at=now)
        start_job_on_commit(look_after_checkout, pk)


def look_after_checkout(pk: int) -> None:
    with scopes_disabled():
        checkout = Checkout.objects.filter(pk=pk).first()
    if checkout:
        with scope(project=checkout.project_id), suppress(ValidationError):
            survey_checkout(checkout)
            if timezone.now() - checkout.used_at > IDLE:
                reclaim_checkout(OPERATOR, checkout)
