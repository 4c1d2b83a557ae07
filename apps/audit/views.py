from dataclasses import replace

import django_tables2 as tables
from django.utils.translation import gettext_lazy as _

from apps.audit import sentences
from apps.audit.models import Entry
from apps.core.console import Section
from apps.core.permissions import Permission
from apps.core.tables import TimeColumn


class EntryTable(tables.Table):
    at = TimeColumn(order_by="id")
    person = tables.Column(_("Who"), empty_values=(), orderable=False)
    action = tables.Column(_("What"), orderable=False)
    changes = tables.Column(orderable=False)

    def render_person(self, record: Entry) -> str:
        return sentences.describe_actor(record)

    def render_changes(self, record: Entry) -> str:
        return sentences.render_changes(record)

    def render_action(self, record: Entry) -> str:
        return sentences.describe_action(record)


PROJECT_AUDIT = Section(
    name="audit",
    prefix="p/<slug:project>/audit/",
    model=Entry,
    title=_("Audit log"),
    icon="scroll-text",
    about=_("Every change and decision, with who made it."),
    rows=lambda actor: Entry.objects.filter(project_id=actor.project.pk).order_by("-id"),
    view=Permission.VIEW_AUDIT,
    table=EntryTable,
    search=("person", "worker", "action", "target"),
)
SITE_AUDIT = replace(
    PROJECT_AUDIT,
    name="site-audit",
    prefix="site/audit/",
    about=_("Sign-ins, and every change to people, projects, accounts and hosts."),
    rows=lambda actor: Entry.objects.filter(project_id=None).order_by("-id"),
    view=Permission.MANAGE_SITE,
)
