from datetime import datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from apps.approvals.access import list_approvals
from apps.approvals.actions import decide_call
from apps.approvals.models import ToolCall
from apps.core.api import Body, Items, Paging
from apps.core.permissions import Permission, Request
from apps.projects.gate import Needs

router = Router()


class ApprovalOut(Schema):
    id: int
    worker: str = Field(alias="turn.worker.handle")
    channel: str = Field(alias="turn.channel.slug")
    tool: str
    summary: str
    input: dict[str, Any]
    why: str = Field(alias="reason")
    rules: list[str] = Field(alias="widenings")
    state: str
    expires_at: datetime | None
    created_at: datetime


class DecisionIn(Body):
    decision: Literal["allow", "deny"]
    scope: ToolCall.Scope = ToolCall.Scope.ONCE
    reason: str = Field("", max_length=1000)


@router.get("/projects/{project}/approvals", auth=Needs(Permission.VIEW_TURNS), response=Items[ApprovalOut])
def get_approvals(request: Request, project: str, paging: Query[Paging], state: ToolCall.State | None = None) -> Any:
    """Newest first."""
    approvals = list_approvals(request.actor)
    return paging.cut(approvals.filter(state=state) if state else approvals)


@router.post("/projects/{project}/approvals/{int:pk}", auth=Needs(Permission.DECIDE_APPROVALS), response=ApprovalOut)
def decide(request: Request, project: str, pk: int, body: DecisionIn) -> ToolCall:
    call = get_object_or_404(list_approvals(request.actor), pk=pk)
    decide_call(request.actor, call, allow=body.decision == "allow", scope=body.scope.value, note=body.reason)
    return call
