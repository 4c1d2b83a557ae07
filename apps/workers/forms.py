from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django_scopes.forms import SafeModelChoiceField

from apps.accounts.access import list_usable_accounts
from apps.accounts.models import Account
from apps.core.forms import ActionForm, RowForm
from apps.workers import actions
from apps.workers.access import list_workers
from apps.workers.models import Worker
from apps.workers.presets import PRESETS, build_worker


class WorkerForm(RowForm[Worker]):
    advanced = ("model", "colour", "specialities", "wakes_anyone", "can_message")

    class Meta(RowForm.Meta):
        model = Worker
        fields = (
            *("name", "handle", "role", "soul", "account", "autonomy", "coordinator"),
            *("model", "colour", "specialities", "wakes_anyone", "can_message"),
        )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["account"].empty_label = None  # type: ignore[attr-defined]
        if self.instance.pk is None:
            self.initial["colour"] = actions.choose_colour()

    def get_choices(self) -> dict[str, QuerySet]:
        return {"account": list_usable_accounts(self.actor), "can_message": list_workers().exclude(pk=self.instance.pk)}

    def clean_handle(self) -> str:
        return self.cleaned_data["handle"].removeprefix("@").lower()

    def clean_soul(self) -> str:
        return self.cleaned_data["soul"].replace("\r\n", "\n")

    def perform(self) -> Worker:
        return actions.save_worker(self.actor, self.instance, can_message=self.cleaned_data["can_message"])


class PresetsForm(ActionForm, forms.Form):
    handles = forms.MultipleChoiceField(
        label=_("Workers"),
        widget=forms.CheckboxSelectMultiple,
        initial=["lead", "dev", "reviewer"],
        help_text=_("You can rename them and rewrite their souls later."),
    )
    account = SafeModelChoiceField(Account.objects.all(), label=_("Account"), empty_label=None)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        taken = set(list_workers().values_list("handle", flat=True))
        self.fields["handles"].choices = [  # type: ignore[attr-defined]
            (handle, f"{preset.name} (@{handle}): {preset.role}")
            for handle, preset in PRESETS.items()
            if handle not in taken
        ]

    def get_choices(self) -> dict[str, QuerySet]:
        return {"account": list_usable_accounts(self.actor)}

    @transaction.atomic
    def perform(self) -> list[Worker]:
        project, account = self.actor.project, self.cleaned_data["account"]
        workers = [build_worker(handle, project, account) for handle in self.cleaned_data["handles"]]
        workers[0].coordinator = not list_workers().filter(coordinator=True).exists()
        return [actions.save_worker(self.actor, worker) for worker in workers]
