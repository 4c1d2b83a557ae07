"""Ready-made workers to start a team from. Their souls are in templates/prompts/souls/."""

from dataclasses import dataclass

from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.accounts.models import Account
from apps.projects.models import Project
from apps.workers.models import Worker


@dataclass(frozen=True)
class Preset:
    name: StrOrPromise
    role: StrOrPromise
    specialities: str
    colour: str


PRESETS = {
    "lead": Preset(_("Lead"), _("Plans the work, hands it out and sums up"), "planning, decisions", "indigo"),
    "dev": Preset(_("Developer"), _("Writes and tests the code"), "coding, debugging, tests", "teal"),
    "reviewer": Preset(_("Reviewer"), _("Checks work for mistakes and risks"), "review, security", "amber"),
    "writer": Preset(_("Writer"), _("Writes documentation and announcements"), "docs, editing", "rose"),
}


def build_worker(handle: str, project: Project, account: Account) -> Worker:
    preset = PRESETS[handle]
    return Worker(
        project=project,
        account=account,
        handle=handle,
        name=str(preset.name),
        role=str(preset.role),
        specialities=preset.specialities,
        colour=preset.colour,
        soul=render_to_string(f"prompts/souls/{handle}.md").strip(),
    )
