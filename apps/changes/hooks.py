from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.changes.checks import MAX_SECONDS
from apps.changes.host import run_job
from apps.changes.models import Check, Repository
from apps.changes.repositories import clone_repository
from apps.changes.storage import start_due_surveys
from apps.changes.views import BRANCHES
from apps.core.permissions import Permission
from apps.core.queues import start_job_on_commit
from apps.core.registries import Link, clock_duties, navigation, on
from apps.projects.jobs import ProjectPurging
from apps.runner.git import jobs

navigation += [
    BRANCHES.link("work", 20),
    Link("settings", 22, _("Repository"), "folder-git-2", "repository", Permission.MANAGE_PROJECT),
    Link("settings", 24, _("Environment"), "terminal", "environment", Permission.MANAGE_PROJECT),
]


@transaction.atomic
def mend_lost_jobs() -> None:
    """A second clone only waits for the first, and then finds nothing to do."""
    now = timezone.now()
    lost = Repository.objects.filter(state=Repository.State.CLONING, fetched_at__lt=now - timedelta(minutes=1))
    for pk in lost.values_list("pk", flat=True):
        Repository.objects.filter(pk=pk).update(fetched_at=now)
        start_job_on_commit(clone_repository, pk)
    overdue = Check.objects.filter(state=Check.State.RUNNING, created_at__lt=now - timedelta(seconds=2 * MAX_SECONDS))
    overdue.update(state=Check.State.FAILED)


clock_duties += [mend_lost_jobs, start_due_surveys]


@on(ProjectPurging)
def remove_repository(event: ProjectPurging) -> None:
    run_job(jobs.Remove(project=event.project.pk))
