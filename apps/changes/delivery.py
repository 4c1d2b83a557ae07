"""What people do with a branch. Each action names the commit that they looked at."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils.translation import gettext as _

from apps.audit import actions as audit
from apps.changes.environment import load_environment
from apps.changes.github import GitHub, find_github, summarise
from apps.changes.host import build_source, locate, run_job
from apps.changes.models import Branch, Check, Repository
from apps.changes.repositories import fetch_repository
from apps.core.permissions import Actor, Permission
from apps.core.prompts import render_prompt
from apps.core.text import make_storable
from apps.runner.git import jobs
from apps.turns.sending import send_data


def require_reviewed(branch: Branch, commit: str) -> None:
    if commit != branch.commit:
        raise ValidationError(
            _("The branch has moved since this page was loaded. Reload, and look again."), code="conflict"
        )


def _get_github(repository: Repository) -> GitHub:
    if github := find_github(repository):
        return github
    raise ValidationError(_("Pull requests need a GitHub repository with a token."))


def push_branch(actor: Actor, repository: Repository, branch: Branch, commit: str) -> None:
    require_reviewed(branch, commit)
    if not branch.ahead:
        raise ValidationError(_("The branch has no commits of its own."))
    place, source = locate(repository, branch.checkout.seat), build_source(repository)
    run_job(jobs.Push(place=place, source=source, commit=commit, target=branch.target, expected=branch.pushed))
    before, branch.pushed = branch.pushed, commit
    branch.save(update_fields=["pushed", "changed_at"])
    audit.record(actor, "pushed", branch, {"commit": [before or None, commit]})


def open_pull(actor: Actor, repository: Repository, branch: Branch, commit: str, *, title: str, body: str) -> None:
    github = _get_github(repository)
    if not title.strip():
        raise ValidationError(_("Give the pull request a title."))
    push_branch(actor, repository, branch, commit)
    known = github.call("GET", "/pulls", head=f"{github.owner}:{branch.target}", state="open")
    pull = (
        known[0]
        if known
        else github.call("POST", "/pulls", title=title, body=body, head=branch.target, base=repository.base)
    )
    branch.pull = pull["number"]
    branch.save(update_fields=["pull", "changed_at"])
    audit.record(actor, "proposed", branch, {"pull": [None, branch.pull]})


def merge_pull(
    actor: Actor, repository: Repository, branch: Branch, commit: str, *, method: str, unchecked: bool
) -> None:
    """`unchecked` accepts a commit with no checks at all, which may only mean that none has started yet."""
    if actor.project.admins_approve and not actor.can(Permission.MANAGE_PROJECT):
        raise PermissionDenied(_("In this project only admins merge."))
    require_reviewed(branch, commit)
    github = _get_github(repository)
    if branch.pull is None or method not in ("merge", "squash", "rebase"):
        raise ValidationError(_("Open a pull request, and choose how to merge it."))
    if summarise(github.list_verdicts(commit)) not in ("passed", *(["none"] if unchecked else [])):
        raise ValidationError(_("Its checks are not all green."), code="conflict")
    if (base := github.call("GET", f"/pulls/{branch.pull}")["base"]["ref"]) != repository.base:
        raise ValidationError(_("The pull request now leads to %s, which is not the base.") % base, code="conflict")
    github.call("PUT", f"/pulls/{branch.pull}/merge", sha=commit, merge_method=method)  # Refused if its head differs.
    audit.record(actor, "merged", branch, {"commit": [None, commit]})
    note_merged(repository, branch, commit)


def fetch_pull(repository: Repository, branch: Branch) -> dict[str, Any]:
    """Git alone cannot tell that a branch was squashed or rebased on GitHub."""
    pull: dict[str, Any] = _get_github(repository).call("GET", f"/pulls/{branch.pull}")
    if pull.get("merged") and branch.merged != pull["head"]["sha"]:
        note_merged(repository, branch, pull["head"]["sha"])
    return pull


def note_merged(repository: Repository, branch: Branch, commit: str) -> None:
    branch.merged = commit
    branch.save(update_fields=["merged", "changed_at"])
    fetch_repository(repository)


def hand_over_feedback(actor: Actor, repository: Repository, branch: Branch) -> None:
    """Whoever can comment on a pull request can write this text, so the worker gets it as data."""
    github = find_github(repository) if branch.pull else None
    failed = [each for each in github.list_verdicts(branch.pushed) if each.state == "failed"] if github else []
    comments = github.list_comments(branch.pull) if github and branch.pull else []
    check = branch.checks.filter(commit=branch.commit).order_by("-id").first()
    log = check.log[-8000:] if check and check.state == Check.State.FAILED else ""
    if not (failed or comments or log):
        raise ValidationError(_("There are no failed checks and no comments."))
    data = make_storable(load_environment().mask(render_prompt("feedback", failed=failed, comments=comments, log=log)))
    seat = branch.checkout.seat
    request = _("%(worker)s please deal with this feedback on your branch `%(branch)s`.")
    send_data(actor, seat.channel, request % {"worker": seat.worker, "branch": branch.name.replace("`", "")}, data)
