from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Field, Query, Router, Schema

from apps.changes.access import find_repository, list_branches
from apps.changes.models import Branch, Repository
from apps.changes.repositories import save_repository
from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request
from apps.projects.gate import Needs

router = Router()


class RepositoryIn(Body):
    path: str | None = None
    url: str | None = None
    token: str = ""
    base: str | None = None
    api_url: str | None = None
    goes_without: bool | None = None
    setup_command: str | None = None
    test_command: str | None = None


class RepositoryOut(Schema):
    location: str
    state: str
    problem: str
    base: str
    deploy_key: str = Field(alias="ssh_public_key")
    fetched_at: datetime | None


class BranchOut(Schema):
    id: int
    name: str
    channel: str = Field(alias="checkout.seat.channel.slug")
    commit: str
    ahead: int
    pull: int | None
    merged: bool = Field(alias="is_merged")

    @staticmethod
    def resolve_name(branch: Branch) -> str:
        return str(branch)


@router.put("/projects/{project}/repository", auth=Needs(Permission.MANAGE_PROJECT), response=RepositoryOut)
def set_repository(request: Request, project: str, body: RepositoryIn) -> Repository:
    """What is left out stays as it was."""
    field, location = ("path", body.path) if body.path else ("url", body.url)
    if not location or (body.path and body.url) or (field == "path") != location.startswith("/"):
        raise ValidationError({field: _("Give either a full path as `path`, or an https or ssh address as `url`.")})
    repository = find_repository() or Repository(project=request.actor.project)
    repository.base = repository.base if repository.location == location else ""
    repository.location = location
    for name, value in body.model_dump(exclude={"path", "url", "token"}, exclude_none=True).items():
        setattr(repository, name, value)
    try:
        return save_repository(request.actor, repository, token=body.token)
    except ValidationError as error:
        errors = error.update_error_dict({})
        raise ValidationError({field if name == "location" else name: each for name, each in errors.items()}) from None


@router.get("/projects/{project}/repository", auth=Needs(Permission.VIEW_CHANGES), response=RepositoryOut)
def get_repository(request: Request, project: str) -> Repository:
    return get_object_or_404(Repository.objects)


@router.get("/projects/{project}/branches", auth=Needs(Permission.VIEW_CHANGES), response=Items[BranchOut])
def get_branches(request: Request, project: str, paging: Query[Paging]) -> Any:
    return paging.cut(list_branches(request.actor))
