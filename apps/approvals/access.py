from django.db.models import QuerySet

from apps.approvals.models import ToolCall
from apps.chat.access import list_channels
from apps.core.permissions import Actor


def list_approvals(actor: Actor) -> QuerySet[ToolCall]:
    approvals = ToolCall.objects.filter(card__isnull=False, turn__channel__in=list_channels(actor))
    return approvals.select_related("turn__worker", "turn__channel", "card", "decided_by").order_by("-id")
