from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from apps.core.forms import RowForm
from apps.projects import actions
from apps.projects.models import Membership, Project


class ProjectForm(RowForm[Project]):
    advanced = Project.audited[1:]

    class Meta(RowForm.Meta):
        model = Project
        fields = Project.audited

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["slug"].required = False

    def clean_slug(self) -> str:
        from_name = slugify(self.cleaned_data.get("name", "").lower().replace("đ", "d"))[:50].strip("-_")
        return self.cleaned_data["slug"] or from_name or "project"

    def perform(self) -> Project:
        return actions.save_project(self.actor, self.instance)


class SettingsForm(ProjectForm):
    advanced = ("slug",)  # type: ignore[assignment]


class RoleForm(RowForm[Membership]):
    class Meta(RowForm.Meta):
        model = Membership
        fields = ("role",)

    def perform(self) -> Membership | str:
        return actions.set_member(self.actor, self.instance.person.email, self.instance.role)[0]


class MemberForm(RoleForm):
    email = forms.EmailField(label=_("E-mail address"), help_text=_("A site admin can also invite someone new here."))
    field_order = ["email", "role"]

    def perform(self) -> Membership | str:
        self.instance, link = actions.set_member(self.actor, self.cleaned_data["email"], self.instance.role)
        return link or self.instance
