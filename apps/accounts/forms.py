from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.accounts import actions
from apps.accounts.models import Account
from apps.core.forms import RowForm
from apps.projects.access import list_projects


class AccountForm(RowForm[Account]):
    # Not the model's field, so the stored value never reaches the form.
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text=_("Stored encrypted and never shown again. Workers never see it."),
    )
    field_order = ["slug", "api_key", "scripted"]
    advanced = ("base_url", "model", "max_concurrent", "share_on_use")

    class Meta(RowForm.Meta):
        model = Account
        fields: tuple[str, ...] = (
            "slug",
            "scripted",
            "projects",
            "base_url",
            "model",
            "max_concurrent",
            "share_on_use",
        )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.api_key:
            self.fields["api_key"].help_text = _("A key is stored. Leave this empty to keep it.")

    def get_choices(self) -> dict[str, QuerySet]:
        return {"projects": list_projects(self.actor.person)}

    def perform(self) -> Account:
        api_key, projects = self.cleaned_data["api_key"], self.cleaned_data.get("projects", [])
        return actions.save_account(self.actor, self.instance, api_key=api_key, projects=projects)

    def try_out(self) -> tuple[bool, str]:
        """Tests what is typed, without saving it."""
        if not self.is_valid():
            return False, " ".join(f"{self[name].label}: {errors[0]}" for name, errors in self.errors.items())
        try:
            actions.prepare_account(self.instance, self.cleaned_data["api_key"])
        except ValidationError as error:
            return False, " ".join(error.messages)
        return actions.try_account(self.instance)
