from decimal import Decimal

import django_tables2 as tables
from django.utils.translation import gettext_lazy as _

from apps.core.console import Section
from apps.core.permissions import Permission
from apps.core.tables import NumberColumn, TimeColumn
from apps.core.tags import dollars
from apps.usage.access import list_calls, sum_calls
from apps.usage.models import ModelCall


class CallTable(tables.Table):
    created_at = TimeColumn(order_by="id")
    worker = tables.Column(orderable=False)
    person = tables.Column(_("On behalf of"), accessor="person__display_name", orderable=False)
    model = tables.Column()
    input_tokens = NumberColumn()
    cache_read_tokens = NumberColumn()
    cache_write_tokens = NumberColumn()
    output_tokens = NumberColumn()
    cost_usd = NumberColumn(empty_values=())
    state = tables.Column(orderable=False)

    def render_cost_usd(self, value: Decimal | None) -> str:
        return dollars(value)


CALLS = Section(
    name="costs",
    prefix="p/<slug:project>/costs/",
    model=ModelCall,
    title=_("Costs"),
    icon="coins",
    about=_("Every model call, with its tokens and its cost at list prices."),
    rows=lambda actor: list_calls(actor).prefetch_related("worker", "person"),
    view=Permission.VIEW_COSTS,
    table=CallTable,
    search=("worker__handle", "model"),
    filters=("state",),
    list_template="usage/list.html",
    summarise=sum_calls,
)
