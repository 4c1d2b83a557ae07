from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django_scopes import scope

from apps.audit import actions as audit
from apps.core import live, registries
from apps.core.locks import lock
from apps.core.permissions import Actor, Permission
from apps.core.queues import start_job_on_commit
from apps.people.access import find_person
from apps.people.actions import make_password_link, save_person
from apps.people.models import Person
from apps.projects.jobs import purge_project
from apps.projects.models import Membership, Project


@dataclass(frozen=True)
class ProjectCreated:
    project: Project


@dataclass(frozen=True)
class MemberRemoved:
    membership: Membership


@transaction.atomic
def save_project(actor: Actor, project: Project) -> Project:
    adding = project.pk is None
    audit.save(actor, project)
    if adding:
        with scope(project=project.pk):
            registries.emit(ProjectCreated(project))
    return project


@transaction.atomic
def delete_project(actor: Actor, project: Project) -> None:
    freed = f"deleted.{project.pk}"  # No valid short name has a dot.
    Project.objects.filter(pk=project.pk).update(deleted_at=timezone.now(), slug=freed)
    live.recheck_access_on_commit()
    start_job_on_commit(purge_project, project.pk)
    audit.record(actor, "deleted", project, {"name": [project.name, None], "slug": [project.slug, None]})


@transaction.atomic
def set_member(actor: Actor, email: str, role: str) -> tuple[Membership, str | None]:
    """Also gives the invitation link, where a site admin named someone new."""
    lock("people")
    person, link = find_person(email), None
    if person is None:
        if not actor.can(Permission.MANAGE_SITE):
            raise ValidationError({"email": _("Nobody has this address yet. Ask a site admin to invite them.")})
        person = save_person(actor, Person(email=email))
        link = make_password_link(actor, person)
    membership = Membership.objects.filter(person=person).first() or Membership(project=actor.project, person=person)
    membership.role = role
    live.recheck_access_on_commit()
    return audit.save(actor, membership), link


@transaction.atomic
def remove_member(actor: Actor, membership: Membership) -> None:
    registries.emit(MemberRemoved(membership))
    live.recheck_access_on_commit()
    audit.delete(actor, membership)
