from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.core.api import Items, Paging
from apps.core.permissions import Permission, Request
from apps.projects.gate import Needs
from apps.turns import actions
from apps.turns.access import list_turns
from apps.turns.models import Turn

router = Router()


class TurnOut(Schema):
    id: int
    worker: str = Field(alias="worker.handle")
    channel: str = Field(alias="channel.slug")
    state: str
    attempt: int
    created_at: datetime
    ended_at: datetime | None


@router.get("/projects/{project}/turns", auth=Needs(Permission.VIEW_TURNS), response=Items[TurnOut])
def get_turns(request: Request, project: str, paging: Query[Paging], state: Turn.State | None = None) -> Any:
    """Newest first."""
    turns = list_turns(request.actor).defer("worker__soul")
    return paging.cut(turns.filter(state=state) if state else turns)


@router.post("/projects/{project}/turns/{int:pk}/stop", auth=Needs(Permission.CONTROL_TURNS), response=TurnOut)
def stop_turn(request: Request, project: str, pk: int) -> Turn:
    turn = get_object_or_404(list_turns(request.actor), pk=pk)
    actions.stop_turns(request.actor, [turn])
    turn.refresh_from_db()
    return turn


@router.post("/projects/{project}/turns/{int:pk}/retry", auth=Needs(Permission.CONTROL_TURNS), response={204: None})
def retry_turn(request: Request, project: str, pk: int) -> Status:
    actions.retry_turn(request.actor, get_object_or_404(list_turns(request.actor), pk=pk))
    return Status(204, None)
