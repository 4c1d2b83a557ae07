from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status

from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request, Role
from apps.projects import actions
from apps.projects.access import list_projects
from apps.projects.gate import Needs
from apps.projects.models import Membership, Project

router = Router()


class ProjectIn(Body):
    slug: str
    name: str
    chain_turns: int = 10
    admins_approve: bool = False
    asks_before_deleting: bool = False
    approval_hours: int = 24


class ProjectOut(Schema):
    slug: str
    name: str


class MemberIn(Body):
    role: Role


class MemberOut(Schema):
    email: str
    handle: str
    role: str
    invitation: str | None


@router.post("/projects", auth=Needs(Permission.MANAGE_SITE), response={201: ProjectOut})
def create_project(request: Request, body: ProjectIn) -> Status:
    return Status(201, actions.save_project(request.actor, Project(**body.model_dump())))


@router.get("/projects", auth=Needs(Permission.SIGNED_IN), response=Items[ProjectOut])
def get_projects(request: Request, paging: Query[Paging]) -> Any:
    return paging.cut(list_projects(request.actor.person))


@router.get("/projects/{project}", auth=Needs(Permission.ENTER_PROJECT), response=ProjectOut)
def get_project(request: Request, project: str) -> Project:
    return request.actor.project


@router.put("/projects/{project}/members/{email}", auth=Needs(Permission.MANAGE_MEMBERS), response=MemberOut)
def set_member(request: Request, project: str, email: str, body: MemberIn) -> Any:
    membership, link = actions.set_member(request.actor, email, body.role.value)
    person = membership.person
    return {"email": person.email, "handle": person.handle, "role": membership.role, "invitation": link}


@router.delete("/projects/{project}/members/{email}", auth=Needs(Permission.MANAGE_MEMBERS), response={204: None})
def remove_member(request: Request, project: str, email: str) -> Status:
    actions.remove_member(request.actor, get_object_or_404(Membership.objects, person__email=email.lower()))
    return Status(204, None)
