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
from apps.hosts.addresses import clean_address
from apps.workers.access import list_workers
from apps.workers.models import TOOLS, AllowedHost, Worker
from apps.workers.rules import check_rules


@dataclass(frozen=True)
class WorkerRetired:
    worker: Worker


def choose_colour() -> str:
    """The one that the team uses least."""
    used = list(list_workers().values_list("colour", flat=True))
    return min(Worker.Colour.values, key=used.count)


@transaction.atomic
def save_worker(actor: Actor, worker: Worker, *, warned_of_full: bool = False, **related: Iterable) -> Worker:
    """`related` sets `can_message` and `mcp_servers`. Only the browser's form shows the warning about Full."""
    lock_project(worker.project_id)
    becomes_full = (
        worker.autonomy == Worker.Autonomy.FULL and not Worker.objects.filter(pk=worker.pk, autonomy="full").exists()
    )
    if becomes_full and (actor.worker or not warned_of_full):
        raise ValidationError({"autonomy": _("To choose Full, read the warning below and tick it.")})
    if unknown := set(worker.tools) - TOOLS.keys():
        facts = {"unknown": ", ".join(sorted(unknown)), "known": ", ".join(TOOLS)}
        raise ValidationError({"tools": _("There is no tool %(unknown)s. The tools are: %(known)s.") % facts})
    worker.tools = [name for name in TOOLS if name in worker.tools]
    check_rules(worker)
    if worker.handle == "all":
        raise ValidationError({"handle": _("@all already means every worker.")})
    if worker.account is None or not list_usable_accounts(actor).filter(pk=worker.account.pk).exists():
        raise ValidationError({"account": _("Choose an account that is shared with this project.")})
    share_account(actor, worker.account)
    if worker.coordinator:
        for predecessor in list_workers().filter(coordinator=True).exclude(pk=worker.pk):
            predecessor.coordinator = False
            audit.save(actor, predecessor)
    return audit.save(actor, worker, related=related)


def add_allow_rules(actor: Actor, worker: Worker, rules: Iterable[str]) -> None:
    """The project must be locked."""
    worker.refresh_from_db()
    lines = worker.allow_rules.splitlines()
    worker.allow_rules = "\n".join([*lines, *(rule for rule in rules if rule not in lines)])
    check_rules(worker)
    audit.save(actor, worker)


def allow_host(actor: Actor, host: AllowedHost) -> AllowedHost:
    host.address = clean_address(host.address)
    return audit.save(actor, host)


@transaction.atomic
def retire_worker(actor: Actor, worker: Worker) -> None:
    lock_project(worker.project_id)
    changes: audit.Changes = {"account": [str(worker.account), None]}
    Worker.objects.filter(pk=worker.pk).update(retired_at=timezone.now(), account=None, coordinator=False)
    worker.refresh_from_db()
    registries.emit(WorkerRetired(worker))
    audit.record(actor, "retired", worker, changes)
