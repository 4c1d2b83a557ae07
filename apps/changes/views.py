"""The Changes pages: branches, pull requests and storage."""

from typing import Any

import django_tables2 as tables
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.defaultfilters import filesizeformat
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRefresh

from apps.changes import delivery, storage
from apps.changes.access import find_repository, list_branches, list_checkouts, list_checks
from apps.changes.checks import start_check
from apps.changes.diffs import split_diff
from apps.changes.environment import load_environment
from apps.changes.github import GitHub, find_github, summarise
from apps.changes.host import locate, note_branches, run_job
from apps.changes.models import Branch, Checkout, Repository
from apps.changes.repositories import fetch_repository
from apps.core.buttons import button
from apps.core.console import Section
from apps.core.permissions import Actor, Permission, Request, requires
from apps.core.tables import NumberColumn, TimeColumn
from apps.runner.git import jobs


class BranchTable(tables.Table):
    name = tables.Column()
    channel = tables.Column(_("Channel"), "checkout__seat__channel", orderable=False)
    ahead = NumberColumn()
    state = tables.TemplateColumn(verbose_name=_("State"), template_name="changes/state.html", orderable=False)
    changed_at = TimeColumn()

    def render_name(self, record: Branch) -> str:
        return str(record)


class CheckoutTable(tables.Table):
    seat = tables.Column(_("Checkout"), orderable=False)
    branch = tables.Column(default=_("Reclaimed"))
    size = NumberColumn()
    used_at = TimeColumn()

    def render_seat(self, record: Checkout) -> str:
        return str(record)

    def render_size(self, value: int) -> str:
        return filesizeformat(value)


def _describe_branch(actor: Actor, branch: Branch) -> dict[str, Any]:
    repository, mask = Repository.objects.get(), load_environment().mask
    about: dict[str, Any] = {"repository": repository, "github": find_github(repository)}
    try:
        report = run_job(jobs.Inspect(place=locate(repository, branch.checkout.seat), branch=branch.name))
        note_branches(branch.checkout, report)
        branch.refresh_from_db()
        about |= {"commits": mask(report.commits), "conflicts": report.conflicts, "diff": split_diff(mask(report.text))}
        about |= {"uncommitted": split_diff(mask(report.uncommitted))}
        about["holds_secret"] = any(mask(text) != text for text in (report.text, report.history))
        if about["github"] and branch.pull:
            about |= _describe_pull(repository, about["github"], branch)
    except ValidationError as error:
        about["problem"] = " ".join(error.messages)
    return {**about, "check": branch.checks.filter(commit=branch.commit).order_by("-id").first()}


def _describe_pull(repository: Repository, github: GitHub, branch: Branch) -> dict[str, Any]:
    pull = delivery.fetch_pull(repository, branch)
    head = pull["head"]["sha"]
    verdicts = github.list_verdicts(head)
    return {"pull": pull, "verdicts": verdicts, "checks": summarise(verdicts), "is_reviewed": head == branch.commit}


def _describe_checkout(actor: Actor, checkout: Checkout) -> dict[str, Any]:
    try:
        report = storage.survey_checkout(checkout)
    except ValidationError as error:
        return {"problem": " ".join(error.messages)}
    return {"junk": report.junk, "held": [(entry, entry.partition(":")[2]) for entry in report.held]}


BRANCHES = Section(
    name="branches",
    prefix="p/<slug:project>/changes/",
    model=Branch,
    title=_("Changes"),
    icon="git-branch",
    about=_("Workers' branches, in the channels that you can read."),
    rows=list_branches,
    view=Permission.VIEW_CHANGES,
    table=BranchTable,
    search=("name", "checkout__seat__worker__handle", "checkout__seat__channel__name"),
    summarise=lambda rows: find_repository(),
    details=("name",),
    describe=_describe_branch,
    list_template="changes/list.html",
    detail_template="changes/branch.html",
)
CHECKOUTS = Section(
    name="checkouts",
    prefix="p/<slug:project>/changes/storage/",
    model=Checkout,
    title=_("Storage"),
    icon="hard-drive",
    about=_("Each seat's checkout and caches. One that is clean, merged and idle for a week is reclaimed."),
    rows=list_checkouts,
    view=Permission.VIEW_CHANGES,
    table=CheckoutTable,
    search=("branch", "seat__worker__handle", "seat__channel__name"),
    details=("branch", "used_at"),
    describe=_describe_checkout,
    detail_template="changes/checkout.html",
)


@button(Permission.DELIVER_CHANGES)
def act_on_branch(request: Request, project: str, pk: int) -> HttpResponse:
    actor, form, commit = request.actor, request.POST, request.POST.get("commit", "")
    branch, repository = get_object_or_404(list_branches(actor), pk=pk), Repository.objects.get()
    match form.get("do"):
        case "push":
            delivery.push_branch(actor, repository, branch, commit)
            messages.success(request, _("It is in the repository as %s.") % branch.target)
        case "pull":
            delivery.open_pull(
                actor, repository, branch, commit, title=form.get("title", ""), body=form.get("body", "")
            )
        case "merge" | "merge-unchecked" as how:
            delivery.merge_pull(
                actor, repository, branch, commit, method=form.get("method", ""), unchecked=how != "merge"
            )
        case "feedback":
            delivery.hand_over_feedback(actor, repository, branch)
            messages.success(request, _("%s has it now.") % branch.checkout.seat.worker)
        case "check":
            start_check(actor, repository, branch)
        case _:
            raise ValidationError(_("Choose what to do."))
    return HttpResponseClientRefresh()


@button(Permission.DELIVER_CHANGES)
def act_on_checkout(request: Request, project: str, pk: int) -> HttpResponse:
    checkout, action = get_object_or_404(list_checkouts(request.actor), pk=pk), request.POST.get("do")
    if action == "reclaim":
        storage.reclaim_checkout(request.actor, checkout)
    else:
        storage.hold_files(request.actor, checkout, request.POST.getlist("id"), back=action == "restore")
    return HttpResponseClientRefresh()


@button(Permission.DELIVER_CHANGES)
def fetch_now(request: Request, project: str) -> HttpResponse:
    fetch_repository(get_object_or_404(Repository.objects))
    return HttpResponseClientRefresh()


@requires(Permission.VIEW_CHANGES)
def download_patch(request: Request, project: str, pk: int) -> HttpResponse:
    branch = get_object_or_404(list_branches(request.actor), pk=pk)
    try:
        delivery.require_reviewed(branch, request.GET.get("commit", branch.commit))
        report = run_job(
            jobs.Export(place=locate(Repository.objects.get(), branch.checkout.seat), commit=branch.commit)
        )
    except ValidationError as error:
        return HttpResponse(" ".join(error.messages), "text/plain; charset=utf-8", status=422)
    disposition = content_disposition_header(True, f"{str(branch).replace('/', '-')}.patch")
    return HttpResponse(report.patch, "text/x-patch", headers={"Content-Disposition": disposition})


@requires(Permission.VIEW_CHANGES)
def show_pulls(request: Request, project: str) -> HttpResponse:
    github, context = find_github(get_object_or_404(Repository.objects)), {}
    ours = dict(list_branches(request.actor).exclude(pull=None).values_list("pull", "pk"))
    try:
        context["pulls"] = (
            [(pull, state, ours.get(pull["number"])) for pull, state in github.list_pulls()] if github else []
        )
    except ValidationError as error:
        return render(request, "changes/pulls.html", {"problem": " ".join(error.messages), "github": github})
    return render(request, "changes/pulls.html", {**context, "github": github})


@requires(Permission.VIEW_CHANGES)
def show_check(request: Request, project: str, pk: int) -> HttpResponse:
    return render(request, "changes/check.html", {"check": get_object_or_404(list_checks(request.actor), pk=pk)})
