from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.permissions import Permission
from apps.core.queues import start_job_on_commit
from apps.core.registries import Link, clock_duties, navigation
from apps.projects.jobs import purge_project
from apps.projects.models import Project
from apps.projects.views import MEMBERS, PROJECTS

navigation += [
    PROJECTS.link("site", 10),
    MEMBERS.link("settings", 20),
    Link("settings", 90, _("Project settings"), "settings", "project-settings", Permission.MANAGE_PROJECT),
]


@transaction.atomic
def restart_lost_purges() -> None:
    now = timezone.now()
    for project in Project.objects.filter(deleted_at__lt=now - timedelta(minutes=10)):
        Project.objects.filter(pk=project.pk).update(deleted_at=now)
        start_job_on_commit(purge_project, project.pk)


clock_duties.append(restart_lost_purges)
