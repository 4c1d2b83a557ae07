import django_tables2 as tables
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from apps.audit import actions as audit
from apps.core.buttons import button
from apps.core.console import Action, Section
from apps.core.permissions import Permission, Request, requires
from apps.core.tables import FlagColumn
from apps.hosts.views import AddressTable
from apps.workers import actions
from apps.workers.access import list_workers
from apps.workers.forms import AllowedHostForm, PresetsForm, WorkerForm
from apps.workers.models import AllowedHost, Worker
from apps.workers.rules import RULE_FIELDS, check_rules, try_command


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
    edit_template="workers/edit.html",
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


ALLOWED_HOSTS = Section(
    name="web",
    prefix="p/<slug:project>/web-access/",
    model=AllowedHost,
    title=_("Web access"),
    icon="globe",
    about=_("Hosts that this project's workers reach without asking. They can send data to these, too."),
    rows=lambda actor: AllowedHost.objects.order_by("address"),
    view=Permission.MANAGE_WORKERS,
    manage=Permission.MANAGE_WORKERS,
    table=AddressTable,
    search=("address",),
    add_form=AllowedHostForm,
    add_title=_("Allow a host"),
    actions=(
        Action("delete", _("Remove"), audit.delete, _("Workers ask again from their next turn."), dangerous=True),
    ),
)


@button(Permission.MANAGE_WORKERS)
def show_verdict(request: Request, project: str) -> HttpResponse:
    """Judges by what is typed in the worker's form."""
    form = request.POST
    autonomy = form["autonomy"] if form.get("autonomy") in Worker.Autonomy.values else Worker.Autonomy.MANUAL
    worker = Worker(
        autonomy=autonomy, tools=form.getlist("tools"), **{name: form.get(name, "") for name in RULE_FIELDS}
    )
    try:
        check_rules(worker)
    except ValidationError as error:
        return render(request, "workers/verdict.html", {"problem": " ".join(error.messages)})
    judgement = (command := form.get("command")) and try_command(worker, request.actor.project, command)
    return render(request, "workers/verdict.html", {"judgement": judgement})


@requires(Permission.MANAGE_WORKERS)
def add_presets(request: Request, project: str, template: str = "workers/presets.html") -> HttpResponse:
    form = PresetsForm(request.POST or None, actor=request.actor)
    if form.submit():
        return redirect("project", project=project)
    return render(request, template, {"form": form})
