from typing import Any

from django import template

from apps.audit import sentences
from apps.audit.models import Entry
from apps.core.permissions import Actor, Permission

register = template.Library()
register.filter("action", sentences.describe_action)
register.filter("actor", sentences.describe_actor)
register.filter("changes", sentences.render_changes)


@register.inclusion_tag("audit/history.html")
def history(actor: Actor, row: Any) -> dict[str, Any]:
    """A row's latest entries, for those who may read the audit log that holds them."""
    if not (actor.can(Permission.VIEW_AUDIT) or actor.can(Permission.MANAGE_SITE)):
        return {}
    return {"entries": Entry.objects.filter(target_type=row._meta.label_lower, target_id=row.pk).order_by("-id")[:30]}
