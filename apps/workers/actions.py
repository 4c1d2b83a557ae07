from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.access import list_usable_accounts
from apps.accounts.actions import share_account
from apps.audit import actions as audit
from apps.core import registries
from apps.core.locks import lock_project
from apps.core.permissions import Actor
from apps.workers.access import list_workers
from apps.workers.models import Worker


@dataclass(frozen=True)
class WorkerRetired:
    worker: Worker


def choose_colour() -> str:
    """The one that the team uses least."""
    used = list(list_workers().values_list("colour", flat=True))
    return min(Worker.Colour.values, key=used.count)


@transaction.atomic
def save_worker(actor: Actor, worker: Worker, *, can_message: Iterable[Worker] | None = None) -> Worker:
    lock_project(worker.project_id)
    if worker.handle == "all":
        raise ValidationError({"handle": _("@all already means every worker.")})
    if worker.account is None or not list_usable_accounts(actor).filter(pk=worker.account.pk).exists():
        raise ValidationError({"account": _("Choose an account that is shared with this project.")})
    share_account(actor, worker.account)
    if worker.coordinator:
        for predecessor in list_workers().filter(coordinator=True).exclude(pk=worker.pk):
            predecessor.coordinator = False
            audit.save(actor, predecessor)
    return audit.save(actor, worker, related=None if can_message is None else {"can_message": can_message})


@transaction.atomic
def retire_worker(actor: Actor, worker: Worker) -> None:
    lock_project(worker.project_id)
    changes: audit.Changes = {"account": [str(worker.account), None]}
    Worker.objects.filter(pk=worker.pk).update(retired_at=timezone.now(), account=None, coordinator=False)
    worker.refresh_from_db()
    registries.emit(WorkerRetired(worker))
    audit.record(actor, "retired", worker, changes)
