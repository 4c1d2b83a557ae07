from typing import Any

from ninja import Router, Schema

from apps.core.permissions import Permission, Request
from apps.projects.gate import Needs
from apps.usage.access import list_calls, sum_calls

router = Router()


class UsageOut(Schema):
    calls: int
    estimated_calls: int
    unpriced_calls: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost_usd: float


@router.get("/projects/{project}/usage", auth=Needs(Permission.VIEW_COSTS), response=UsageOut)
def get_usage(request: Request, project: str) -> Any:
    """Totals of the calls that were served. `cost_usd` leaves out the `unpriced_calls`."""
    return sum_calls(list_calls(request.actor))
