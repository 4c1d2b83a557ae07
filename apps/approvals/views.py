import django_tables2 as tables
from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from apps.approvals import actions
from apps.approvals.access import list_approvals
from apps.approvals.models import ToolCall
from apps.core.buttons import button
from apps.core.console import Section
from apps.core.permissions import Permission, Request
from apps.core.tables import TimeColumn
from apps.core.text import make_storable


class ApprovalTable(tables.Table):
    created_at = TimeColumn(order_by="id")
    worker = tables.Column(accessor="turn__worker", orderable=False)
    tool = tables.Column()
    summary = tables.TemplateColumn(template_name="approvals/summary.html", orderable=False)
    state = tables.Column()
    decided_by = tables.Column(accessor="decided_by__display_name", verbose_name=_("Decided by"), orderable=False)


APPROVALS = Section(
    name="approvals",
    prefix="p/<slug:project>/approvals/",
    model=ToolCall,
    title=_("Approvals"),
    icon="shield-check",
    about=_("What workers asked to do, and who decided."),
    rows=list_approvals,
    view=Permission.VIEW_TURNS,
    table=ApprovalTable,
    search=("summary", "tool", "turn__worker__handle"),
    filters=("state",),
)


@button(Permission.DECIDE_APPROVALS)
def decide(request: Request, project: str, pk: int) -> None:
    call = get_object_or_404(list_approvals(request.actor), pk=pk)
    decision = request.POST.get("decision")
    if decision not in ("allow", "deny"):
        raise ValidationError(_("Choose allow or deny."))
    note = make_storable(request.POST.get("note", ""))[:1000]
    actions.decide_call(request.actor, call, allow=decision == "allow", note=note)
