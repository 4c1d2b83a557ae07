"""Template tags and filters that every page has."""

from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

from django import template
from django.db.models import Manager
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _
from lucide.templatetags.lucide import lucide

from apps.core.markdown import render_markdown
from apps.core.permissions import Actor, Permission

register = template.Library()
register.filter("markdown", render_markdown)


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return mark_safe(lucide(name, size=16, **{"class": "icon", "aria_hidden": "true"}))


@register.filter
def can(actor: Actor, permission: str) -> bool:
    return actor.can(Permission[permission])


@register.filter
def moment(value: datetime, style: str = "full") -> SafeString:
    """A script rewrites it in the reader's zone."""
    html = '<time datetime="{}" data-style="{}">{}</time>'
    return format_html(html, value.isoformat(timespec="seconds"), style, f"{value:%Y-%m-%d %H:%M} UTC")


@register.filter
def web_address(url: str) -> str:
    """For a link that an outside service gave us."""
    return url if url.startswith(("https://", "http://")) else ""


@register.filter
def dollars(value: Decimal | None) -> str:
    if value is None:
        return _("unpriced")
    return f"${value:,.4f}" if 0 < value < 1 else f"${value:,.2f}"


@register.filter
def display(value: Any) -> Any:
    """Any field's value, in words for people."""
    match value:
        case bool():
            return _("Yes") if value else _("No")
        case datetime():
            return moment(value)
        case Manager():
            return display(list(value.all()))
        case list():
            return ", ".join(map(str, value)) or "—"
        case None | "":
            return "—"
    return value
