"""Audit entries in words."""

from contextlib import suppress
from functools import cache
from typing import Any

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.audit.models import Entry
from apps.core.tags import display

ROW = "<dt>{}</dt><dd>{}<ins>{}</ins></dd>"
SENTENCES = {
    "created": gettext_lazy("Added %(kind)s %(target)s"),
    "changed": gettext_lazy("Changed %(kind)s %(target)s"),
    "deleted": gettext_lazy("Deleted %(kind)s %(target)s"),
    "retired": gettext_lazy("Retired %(target)s"),
    "closed": gettext_lazy("Closed %(kind)s %(target)s"),
    "pushed": gettext_lazy("Pushed %(kind)s %(target)s"),
    "proposed": gettext_lazy("Opened a pull request for %(kind)s %(target)s"),
    "merged": gettext_lazy("Merged %(kind)s %(target)s"),
    "tidied": gettext_lazy("Moved files of %(kind)s %(target)s to its holding folder"),
    "restored": gettext_lazy("Restored files of %(kind)s %(target)s"),
    "reclaimed": gettext_lazy("Reclaimed %(kind)s %(target)s"),
    "signed_in": gettext_lazy("Signed in"),
    "password_set": gettext_lazy("Set their password"),
    "link_made": gettext_lazy("Made a password link for %(target)s"),
    "allowed": gettext_lazy("Allowed %(kind)s %(target)s"),
    "denied": gettext_lazy("Denied %(kind)s %(target)s"),
    "asked": gettext_lazy("Asked to approve %(kind)s %(target)s"),
    "expired": gettext_lazy("Let %(kind)s %(target)s expire"),
    "stopped": gettext_lazy("Stopped %(kind)s %(target)s"),
}


def describe_action(entry: Entry) -> str:
    kind = apps.get_model(entry.target_type)._meta.verbose_name
    return SENTENCES[entry.action.partition(".")[2]] % {"kind": kind, "target": entry.target}


def describe_actor(entry: Entry) -> str:
    if entry.worker:
        return _("@%(worker)s, on behalf of %(person)s") % {"worker": entry.worker, "person": entry.person}
    return entry.person or "AgentRoom"


def render_changes(entry: Entry) -> str:
    """Before and after, folded away. In Python, since a page has hundreds and a template would double its time."""
    labels, rows = [], []
    for name, values in entry.changes.items():
        label, choices = _describe_field(entry.target_type, name)
        before, after = (display(choices.get(str(value), value)) for value in values)
        was = "" if values[0] is None else format_html("<del>{}</del> → ", before)
        labels.append(label := capfirst(str(label)))
        rows.append((label, was, after))
    html = '<details class="changes"><summary>{}</summary><dl>{}</dl></details>'
    return format_html(html, ", ".join(labels), format_html_join("", ROW, rows)) if rows else ""


@cache
def _describe_field(model: str, name: str) -> tuple[Any, dict[str, Any]]:
    """Its label, and its choices' labels."""
    with suppress(FieldDoesNotExist):
        field: Any = apps.get_model(model)._meta.get_field(name)
        return field.verbose_name, dict(field.flatchoices)
    return name.replace("_", " "), {}
