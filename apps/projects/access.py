from collections.abc import Sequence

from django.db.models import Q, QuerySet
from django.http import Http404

from apps.core.permissions import Actor, Role
from apps.people.models import Person
from apps.projects.models import Project


def list_projects(person: Person) -> QuerySet[Project]:
    projects = Project.objects.filter(deleted_at=None).order_by("name")
    if not person.is_active:
        return projects.none()
    return projects if person.is_site_admin else projects.filter(memberships__person=person)


def find_actor(person: Person, *, pk: int | None = None, slug: str | None = None) -> Actor | None:
    """The person in one project, with the rights that they have there now.

    In SQL, since every request and tool call asks, and building the query would cost more than running it.
    """
    query = """
        SELECT project.*, membership.role FROM projects_project project
        LEFT JOIN projects_membership membership ON membership.project_id = project.id AND membership.person_id = %s
        WHERE (project.id = %s OR project.slug = %s) AND project.deleted_at IS NULL
    """
    for project in Project.objects.raw(query, [person.pk, pk, slug]) if person.is_active else ():
        if role := Role.ADMIN if person.is_site_admin else project.role:  # type: ignore[attr-defined]
            return Actor(person, project, role)
    return None


def get_actor(person: Person, slug: str | None) -> Actor:
    actor = Actor(person) if slug is None else find_actor(person, slug=slug)
    if actor is None:
        raise Http404  # Hidden and missing must look the same.
    return actor


def list_people(project: Project, *, roles: Sequence[str] = tuple(Role)) -> QuerySet[Person]:
    """Those with one of the roles there. Site admins count as admins."""
    members = project.memberships.filter(role__in=roles).values("person")
    return Person.objects.filter(Q(pk__in=members) | Q(is_site_admin=True), is_active=True).order_by("handle")


def list_members(project: Project) -> QuerySet[Person]:
    """Everyone but guests."""
    return list_people(project, roles=[Role.ADMIN, Role.MEMBER])
