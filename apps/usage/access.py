from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from apps.chat.access import list_channels
from apps.core.permissions import Actor, Permission
from apps.usage.models import ModelCall

TOKEN_KINDS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def list_calls(actor: Actor) -> QuerySet[ModelCall]:
    """Admins see that a private channel cost something. A call holds nothing of what was said."""
    calls = ModelCall.objects.order_by("-id")
    return calls if actor.can(Permission.VIEW_AUDIT) else calls.filter(channel__in=list_channels(actor))


def sum_calls(calls: QuerySet[ModelCall]) -> dict[str, Any]:
    served = calls.filter(state__in=[ModelCall.State.EXACT, ModelCall.State.ESTIMATED])
    return served.aggregate(
        calls=Count("*"),
        estimated_calls=Count("pk", filter=Q(state=ModelCall.State.ESTIMATED)),
        unpriced_calls=Count("pk", filter=Q(cost_usd=None)),
        **{name: Sum(name, default=0) for name in (*TOKEN_KINDS, "cost_usd")},
    )
