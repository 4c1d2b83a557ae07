"""A lead, a developer and a reviewer mend a failing test in a throwaway repository."""

import os
import subprocess
from copy import copy
from itertools import count

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django_scopes import scope

from apps.accounts.actions import save_account
from apps.accounts.models import Account
from apps.changes.models import Repository
from apps.changes.repositories import fetch_repository, save_repository
from apps.chat.models import Channel
from apps.core.buttons import button
from apps.core.permissions import Actor, Permission, Request, Role
from apps.core.text import read_number
from apps.people.models import Person
from apps.projects.actions import save_project, set_member
from apps.projects.models import Project
from apps.turns.sending import send_message
from apps.workers.actions import save_worker
from apps.workers.models import Worker
from apps.workers.presets import build_worker

TEST_COMMAND = "python3 -B -m unittest"


def start_demo(person: Person, account: Account | None) -> tuple[Actor, Channel]:
    """With no account, on the scripted model. Only for a site admin, or for the command line."""
    builder = copy(person)
    builder.is_site_admin = True  # For the set-up alone: it is never saved.
    admin = Actor(builder)
    with transaction.atomic():
        account = account or Account.objects.filter(scripted=True, share_on_use=True).first()
        account = account or save_account(
            admin, Account(slug=_choose_slug(Account, "scripted"), scripted=True), api_key="", projects=[]
        )
        slug = _choose_slug(Project, "demo")
        project = save_project(admin, Project(slug=slug, name=slug.replace("-", " ").capitalize()))
        actor = Actor(admin.person, project, Role.ADMIN)
        with scope(project=project.pk):
            if not person.is_site_admin:
                set_member(actor, person.email, Role.ADMIN)
            for handle in ("lead", "dev", "reviewer"):
                worker = build_worker(handle, project, account)
                worker.coordinator, worker.autonomy = handle == "lead", Worker.Autonomy.AUTO
                worker.allow_rules = f"Bash({TEST_COMMAND}:*)"
                save_worker(actor, worker)
            repository = Repository(project=project, location=_make_repository(project), test_command=TEST_COMMAND)
            save_repository(actor, repository)
    with scope(project=project.pk):
        if problem := fetch_repository(repository):
            raise ValidationError(problem)
        channel = Channel.objects.get()
        request = _(
            "@lead The test of `prices.py` fails (`%s`). Have the developer fix and commit it, and the reviewer check."
        )
        actor = Actor(person, project, Role.ADMIN)
        send_message(actor, channel, request % TEST_COMMAND)
    return actor, channel


def _choose_slug(model: type[Account | Project], stem: str) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not model.objects.filter(slug=name).exists())


def _make_repository(project: Project) -> str:
    folder = settings.DEMO_ROOT / str(project.pk)
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("prices.py", "test_prices.py"):
        (folder / name).write_text(render_to_string(f"demo/{name}.txt"))
    (folder / ".gitignore").write_text("__pycache__/\n")
    git = ["git", "-c", "user.name=AgentRoom", "-c", "user.email=demo@agentroom.invalid"]
    for step in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "--allow-empty", "-m", "Add prices"]):
        subprocess.run([*git, *step], cwd=folder, env={"PATH": os.environ["PATH"]}, check=True)
    return str(folder)


@button(Permission.MANAGE_SITE)
def run_demo(request: Request) -> HttpResponse:
    chosen = read_number(request.POST.get("account"))
    return redirect(start_demo(request.actor.person, get_object_or_404(Account, pk=chosen) if chosen else None)[1])
