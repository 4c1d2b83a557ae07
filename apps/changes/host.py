"""Asks the host for repository jobs, and keeps what it reports."""

from django.core.exceptions import ValidationError
from django.db import connection
from django.utils.translation import gettext as _

from apps.changes.models import Branch, Checkout, Repository
from apps.core.secrets import unseal
from apps.core.text import make_storable
from apps.hosts.link import Link, LinkDown
from apps.hosts.models import get_local_host, is_listed
from apps.runner.git import jobs
from apps.runner.git.process import SECONDS
from apps.runner.git.sources import locate_source
from apps.runner.protocol import JobDone, RunJob
from apps.turns.models import Seat


class JobFailed(ValidationError):
    pass


def run_job(job: jobs.Job) -> jobs.Report:
    """It can take long, so call it with no lock held."""
    host = get_local_host()
    if not connection.in_atomic_block:
        connection.close()
    try:
        with Link(host, timeout=SECONDS) as link:
            report = link.ask(RunJob(job=job, may_run_unisolated=host.runs_unisolated), JobDone).report
    except LinkDown:
        raise JobFailed(_("The runner does not answer. Try again, or run `agentroom doctor`.")) from None
    if report.problem:
        raise JobFailed(make_storable(report.problem))
    return report


def build_source(repository: Repository) -> jobs.Source:
    private = repository.vouched_for or (not repository.is_local and is_listed(*locate_source(repository.location)[1:]))
    secrets = {"token": unseal(repository.token), "ssh_key": unseal(repository.ssh_key)}
    return jobs.Source(location=repository.location, may_be_private=private, **secrets)


def locate(repository: Repository, seat: Seat) -> jobs.Place:
    where = {"project": seat.project_id, "channel": seat.channel_id, "seat": seat.key}
    return jobs.Place.model_validate({**where, "handle": seat.worker.handle, "base": repository.base})


def note_branches(checkout: Checkout, report: jobs.Report) -> None:
    checkout.branch = report.branch[:250]
    Checkout.objects.filter(pk=checkout.pk).update(branch=checkout.branch)
    known = {branch.name: branch for branch in checkout.branches.all()}
    for tip in report.tips or ():
        branch = known.get(tip.branch)
        if branch is None and (tip.ahead or tip.branch == report.branch) and len(tip.branch) <= 200:
            fields = {"commit": tip.commit, "ahead": tip.ahead, "project_id": checkout.project_id}
            Branch.objects.get_or_create(checkout=checkout, name=tip.branch, defaults=fields)
        elif branch and (branch.commit, branch.ahead) != (tip.commit, tip.ahead):
            branch.merged = (
                tip.commit if branch.ahead and not tip.ahead and branch.commit == tip.commit else branch.merged
            )
            branch.commit, branch.ahead = tip.commit, tip.ahead
            branch.save(update_fields=["commit", "ahead", "merged", "changed_at"])
