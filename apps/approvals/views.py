from dataclasses import replace

import django_tables2 as tables
from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from apps.approvals import actions
from apps.approvals.access import list_approvals, list_tool_calls
from apps.approvals.models import ToolCall
from apps.core.buttons import button
from apps.core.console import Section
from apps.core.permissions import Permission, Request
from apps.core.tables import TimeColumn
from apps.core.text import make_storable


class CallTable(tables.Table):
    created_at = TimeColumn(order_by="id")
    worker = tables.Column(accessor="turn__worker", orderable=False)
    tool = tables.Column(orderable=False)
    summary = tables.TemplateColumn(template_name="approvals/summary.html", orderable=False)
    state = tables.Column(orderable=False)
    decided_by = tables.Column(_("Decided by"), "decided_by__display_name", orderable=False)


APPROVALS = Section(
    name="approvals",
    prefix="p/<slug:project>/approvals/",
    model=ToolCall,
    title=_("Approvals"),
    icon="shield-check",
    about=_("What workers asked to do, why they had to ask, and who decided."),
    rows=lambda actor: list_approvals(actor).defer("input"),
    view=Permission.VIEW_TURNS,
    table=CallTable,
    search=("summary", "tool", "turn__worker__handle"),
    filters=("state",),
    list_template="approvals/list.html",
)
TOOL_CALLS = replace(
    APPROVALS,
    name="tool-calls",
    prefix="p/<slug:project>/approvals/all/",
    title=_("All tool calls"),
    about=_("Every tool call with its verdict, those that the policy settled by itself too."),
    rows=lambda actor: list_tool_calls(actor).defer("input"),
    list_template="core/list.html",
)


@button(Permission.DECIDE_APPROVALS)
def decide(request: Request, project: str, pk: int) -> None:
    call, decision = get_object_or_404(list_approvals(request.actor), pk=pk), request.POST.get("decision", "")
    if decision not in ("deny", *ToolCall.Scope.values):
        raise ValidationError(_("Choose whether to allow it."))
    note = make_storable(request.POST.get("note", ""))[:1000]
    actions.decide_call(request.actor, call, allow=decision != "deny", scope=decision, note=note)
