"""The Repository and Environment pages."""

from typing import Any

import django_tables2 as tables
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRefresh

from apps.audit import actions as audit
from apps.changes.access import find_repository
from apps.changes.checks import start_check
from apps.changes.environment import save_service, save_setting
from apps.changes.models import Check, Repository, Service, Setting
from apps.changes.repositories import save_repository
from apps.core.buttons import button
from apps.core.console import Action, Section
from apps.core.forms import RowForm
from apps.core.permissions import Permission, Request, requires
from apps.core.tables import FlagColumn


class RepositoryForm(RowForm[Repository]):
    # Not the model's field, so the stored value never reaches the form.
    token = forms.CharField(
        label=_("Token"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text=_("For https and for GitHub's pull requests. Workers never see it. Empty keeps a stored one."),
    )
    advanced = ("base", "api_url", "goes_without")

    class Meta(RowForm.Meta):
        model = Repository
        fields = ("location", "base", "api_url", "goes_without")

    def perform(self) -> Repository:
        return save_repository(self.actor, self.instance, token=self.cleaned_data["token"])


class CommandsForm(RowForm[Repository]):
    class Meta(RowForm.Meta):
        model = Repository
        fields = ("setup_command", "test_command")
        widgets = {name: forms.Textarea(attrs={"rows": 2, "class": "code", "spellcheck": "false"}) for name in fields}

    def perform(self) -> Repository:
        for name, text in self.cleaned_data.items():
            setattr(self.instance, name, text.replace("\r\n", "\n"))
        return audit.save(self.actor, self.instance)


class SettingForm(RowForm[Setting]):
    value = forms.CharField(
        label=_("Value"),
        required=False,
        strip=False,
        widget=forms.Textarea(attrs={"rows": 5, "class": "code", "spellcheck": "false", "autocomplete": "off"}),
        help_text=_("Every worker of this project can read it, and so can its model. Empty keeps the stored value."),
    )
    field_order = ["kind", "name", "value"]

    class Meta(RowForm.Meta):
        model = Setting
        fields = ("kind", "name", "masked")

    def perform(self) -> Setting:
        return save_setting(self.actor, self.instance, value=self.cleaned_data["value"])


class ServiceForm(RowForm[Service]):
    class Meta(RowForm.Meta):
        model = Service
        fields = Service.audited

    def perform(self) -> Service:
        return save_service(self.actor, self.instance)


class SettingTable(tables.Table):
    name = tables.Column()
    kind = tables.Column()
    masked = FlagColumn(_("Masked"))


class ServiceTable(tables.Table):
    slug = tables.Column()
    host = tables.Column()
    port = tables.Column()
    inner_port = tables.Column()


SETTINGS = Section(
    name="settings",
    prefix="p/<slug:project>/environment/settings/",
    model=Setting,
    title=_("Variables and files"),
    icon="braces",
    about=_("Stored encrypted, but readable by every worker of this project. Put only test credentials here."),
    rows=lambda actor: Setting.objects.order_by("name"),
    view=Permission.MANAGE_PROJECT,
    manage=Permission.MANAGE_PROJECT,
    table=SettingTable,
    search=("name",),
    filters=("kind",),
    details=("kind", "name", "masked"),
    form=SettingForm,
    add_title=_("Add a variable or file"),
    actions=(
        Action("delete", _("Delete"), audit.delete, _("Checkouts that have such a file keep it."), dangerous=True),
    ),
)
SERVICES = Section(
    name="services",
    prefix="p/<slug:project>/environment/services/",
    model=Service,
    title=_("Services"),
    icon="database",
    about=_("TCP servers, such as a test database, that appear on a loopback port in this project's sandboxes."),
    rows=lambda actor: Service.objects.order_by("slug"),
    view=Permission.MANAGE_PROJECT,
    manage=Permission.MANAGE_SITE,
    table=ServiceTable,
    search=("slug", "host"),
    details=Service.audited,
    form=ServiceForm,
    add_title=_("Add a service"),
    actions=(
        Action("delete", _("Delete"), audit.delete, _("Workers lose them from their next turn."), dangerous=True),
    ),
)


@requires(Permission.MANAGE_PROJECT)
def edit_repository(request: Request, project: str) -> HttpResponse:
    form = RepositoryForm(
        request.POST or None,
        instance=find_repository() or Repository(project=request.actor.project),
        actor=request.actor,
    )
    if form.submit():
        return redirect("repository", project=project)
    return render(request, "changes/repository.html", {"form": form, "repository": find_repository()})


@requires(Permission.MANAGE_PROJECT)
def edit_environment(request: Request, project: str) -> HttpResponse:
    repository = find_repository()
    form = repository and CommandsForm(request.POST or None, instance=repository, actor=request.actor)
    if form and form.submit():
        messages.success(request, _("Saved the commands."))
        return redirect("environment", project=project)
    context: dict[str, Any] = {"form": form, "check": Check.objects.filter(branch=None).order_by("-id").first()}
    context["sections"] = [(each, each.url(request.actor), each.rows(request.actor)) for each in (SETTINGS, SERVICES)]
    return render(request, "changes/environment.html", context)


@button(Permission.MANAGE_PROJECT)
def check_base(request: Request, project: str) -> HttpResponse:
    start_check(request.actor, get_object_or_404(Repository.objects), None)
    return HttpResponseClientRefresh()
