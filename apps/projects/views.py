import django_tables2 as tables
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from apps.core.console import Action, Section
from apps.core.permissions import Permission, Request, requires
from apps.core.tables import TimeColumn
from apps.projects import actions, forms
from apps.projects.access import list_projects
from apps.projects.models import Membership, Project


class ProjectTable(tables.Table):
    name = tables.Column()
    slug = tables.Column()
    created_at = TimeColumn()


class MemberTable(tables.Table):
    email = tables.Column(accessor="person__email")
    name = tables.Column(accessor="person__name")
    role = tables.Column()
    created_at = TimeColumn()


PROJECTS = Section(
    name="projects",
    prefix="site/projects/",
    model=Project,
    title=_("Projects"),
    icon="folder-kanban",
    about=_("A project has its own members, workers and channels."),
    rows=lambda actor: list_projects(actor.person),
    view=Permission.MANAGE_SITE,
    manage=Permission.MANAGE_SITE,
    table=ProjectTable,
    search=("name", "slug"),
    details=(*Project.audited, "created_at"),
    detail_template="projects/detail.html",
    form=forms.ProjectForm,
    add_title=_("Add a project"),
    actions=(
        Action(
            "delete",
            _("Delete"),
            actions.delete_project,
            _("Their messages, workers, workers' files and cost records are destroyed. This cannot be undone."),
            dangerous=True,
        ),
    ),
)
MEMBERS = Section(
    name="members",
    prefix="p/<slug:project>/members/",
    model=Membership,
    title=_("Members"),
    icon="users",
    about=_("Who can enter this project. Site admins always can."),
    rows=lambda actor: Membership.objects.select_related("person").order_by("person__email"),
    view=Permission.MANAGE_MEMBERS,
    manage=Permission.MANAGE_MEMBERS,
    table=MemberTable,
    search=("person__email", "person__name"),
    filters=("role",),
    details=("person", "role", "created_at"),
    form=forms.RoleForm,
    add_form=forms.MemberForm,
    add_title=_("Add a member"),
    actions=(Action("delete", _("Remove"), actions.remove_member, _("They lose access at once."), dangerous=True),),
)


@requires(Permission.MANAGE_PROJECT)
def edit_project(request: Request, project: str) -> HttpResponse:
    row = Project.objects.get(pk=request.actor.project.pk)  # A copy, so that refused input stays out of the shell.
    form = forms.SettingsForm(request.POST or None, instance=row, actor=request.actor)
    if form.submit():
        messages.success(request, _("Saved %s.") % row)
        return redirect("project-settings", project=row.slug)
    return render(request, "projects/settings.html", {"form": form})
