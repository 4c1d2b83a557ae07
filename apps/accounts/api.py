from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from ninja import Query, Router, Schema, Status

from apps.accounts.actions import save_account
from apps.accounts.models import Account
from apps.accounts.views import ACCOUNTS
from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request
from apps.projects.access import list_projects
from apps.projects.gate import Needs

router = Router()


class AccountIn(Body):
    slug: str
    runtime: str
    api_key: str = ""
    scripted: bool = False
    base_url: str | None = None
    model: str | None = None
    max_concurrent: int | None = None
    projects: list[str] | None = None


class AccountOut(Schema):
    slug: str
    runtime: str
    scripted: bool
    base_url: str
    model: str
    max_concurrent: int | None
    projects: list[str]

    @staticmethod
    def resolve_projects(account: Account) -> list[str]:
        return [project.slug for project in account.projects.all()]


@router.post("/accounts", auth=Needs(Permission.MANAGE_SITE), response={201: AccountOut})
def create_account(request: Request, body: AccountIn) -> Status:
    projects = list(list_projects(request.actor.person).filter(slug__in=body.projects or []))
    if unknown := set(body.projects or []) - {project.slug for project in projects}:
        raise ValidationError({"projects": _("There is no project %s.") % ", ".join(sorted(unknown))})
    fields = body.model_dump(exclude={"api_key", "projects"}, exclude_none=True)
    account = Account(**fields, share_on_use=body.projects is None)
    return Status(201, save_account(request.actor, account, api_key=body.api_key, projects=projects))


@router.get("/accounts", auth=Needs(Permission.MANAGE_SITE), response=Items[AccountOut])
def get_accounts(request: Request, paging: Query[Paging]) -> Any:
    return paging.cut(ACCOUNTS.rows(request.actor))
