from collections.abc import Sequence

from django.db.models import F, FilteredRelation, Q, QuerySet
from django.http import Http404

from apps.core.permissions import Actor, Role
from apps.people.models import Person
from apps.projects.models import Project


def list_projects(person: Person) -> QuerySet[Project]:
    """Each with `role`, which is None where a site admin has no membership."""
    projects = Project.objects.filter(deleted_at=None).order_by("name")
    if not person.is_active:
        return projects.none()
    if person.is_site_admin:
        return projects
    mine = FilteredRelation("memberships", condition=Q(memberships__person=person))
    return projects.alias(mine=mine).annotate(role=F("mine__role")).filter(role__isnull=False)


def find_actor(person: Person, **lookup: object) -> Actor | None:
    """The person in one project, with the rights that they have there now."""
    project = list_projects(person).filter(**lookup).first()
    if project is None:
        return None
    return Actor(person, project, Role.ADMIN if person.is_site_admin else project.role)  # type: ignore[attr-defined]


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
