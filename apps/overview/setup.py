"""The wizard that takes a new site from its first admin to its first chat."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _

from apps.accounts.forms import AccountForm
from apps.accounts.models import Account
from apps.core.forms import RowForm
from apps.core.locks import lock
from apps.core.permissions import OPERATOR, Permission, Request, requires
from apps.people.actions import save_person
from apps.people.models import Person
from apps.projects.forms import ProjectForm
from apps.workers.views import add_presets


def find_setup_link() -> str | None:
    """None once there is a site admin. The last one cannot be removed, so the link never comes back."""
    if Person.objects.filter(is_site_admin=True).exists():
        return None
    key = salted_hmac("setup", "first admin", algorithm="sha256").hexdigest()[:32]
    return settings.PUBLIC_URL + reverse("setup", kwargs={"key": key})


class FirstAdminForm(RowForm[Person]):
    new_password = forms.CharField(
        label=_("Password"),
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text=_("At least 10 characters."),
    )

    class Meta(RowForm.Meta):
        model = Person
        fields = ("name", "email")

    @transaction.atomic
    def perform(self) -> Person:
        lock("people")
        if find_setup_link() is None:
            raise Http404
        self.instance.is_site_admin = True
        self.instance.set_password(self.cleaned_data["new_password"])
        return save_person(OPERATOR, self.instance)


class FirstAccountForm(AccountForm):
    class Meta(AccountForm.Meta):
        fields = ("slug", "scripted", "base_url", "model")


@requires(Permission.PUBLIC)
def add_admin(request: Request, key: str) -> Any:
    link = find_setup_link()
    if link is None or not constant_time_compare(link, settings.PUBLIC_URL + request.path):
        raise Http404
    form = FirstAdminForm(request.POST or None, actor=OPERATOR)
    if person := form.submit():
        return perform_login(request, person, redirect_url=reverse("setup-account"))
    return render(request, "overview/setup_admin.html", {"form": form})


@requires(Permission.MANAGE_SITE)
def add_account(request: Request) -> HttpResponse:
    form = FirstAccountForm(request.POST or None, actor=request.actor, initial={"slug": "main"})
    if form.submit():
        return redirect("setup-project")
    return render(request, "overview/setup_account.html", {"form": form})


@requires(Permission.MANAGE_SITE)
def add_project(request: Request) -> HttpResponse:
    form = ProjectForm(request.POST or None, actor=request.actor)
    accounts = Account.objects.filter(scripted=False, share_on_use=True).order_by("slug")
    if project := form.submit():
        return redirect("setup-team", project=project.slug)
    return render(request, "overview/setup_project.html", {"form": form, "accounts": accounts})


@requires(Permission.MANAGE_WORKERS)
def add_team(request: Request, project: str) -> HttpResponse:
    return add_presets(request, project, "overview/setup_team.html")
