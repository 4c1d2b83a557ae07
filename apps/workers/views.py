import django_tables2 as tables
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from apps.core.console import Action, Section
from apps.core.permissions import Permission, Request, requires
from apps.core.tables import FlagColumn
from apps.workers import actions
from apps.workers.access import list_workers
from apps.workers.forms import PresetsForm, WorkerForm
from apps.workers.models import Worker


class WorkerTable(tables.Table):
    name = tables.TemplateColumn(template_name="workers/name.html")
    role = tables.Column()
    account = tables.Column(order_by="account__slug")
    autonomy = tables.Column()
    coordinator = FlagColumn()


WORKERS = Section(
    name="workers",
    prefix="p/<slug:project>/workers/",
    model=Worker,
    title=_("Workers"),
    icon="bot",
    about=_("The AI members of this team. Mention one in a channel to wake it."),
    rows=lambda actor: list_workers().select_related("account"),
    view=Permission.VIEW_TEAM,
    manage=Permission.MANAGE_WORKERS,
    table=WorkerTable,
    search=("handle", "name", "role", "specialities"),
    filters=("autonomy", "coordinator"),
    details=tuple(name for name in Worker.audited if name != "soul"),
    form=WorkerForm,
    add_title=_("Add a worker"),
    list_template="workers/list.html",
    detail_template="workers/detail.html",
    actions=(
        Action(
            "delete",
            _("Retire"),
            actions.retire_worker,
            _("They stop at once and leave the team for good. Their messages, costs and files are kept."),
            dangerous=True,
        ),
    ),
)


@requires(Permission.MANAGE_WORKERS)
def add_presets(request: Request, project: str, template: str = "workers/presets.html") -> HttpResponse:
    form = PresetsForm(request.POST or None, actor=request.actor)
    if form.submit():
        return redirect("project", project=project)
    return render(request, template, {"form": form})
