from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django_scopes.forms import SafeModelChoiceField

from apps.accounts.access import list_usable_accounts
from apps.accounts.models import Account
from apps.core.forms import ActionForm, RowForm
from apps.workers import actions
from apps.workers.access import list_workers
from apps.workers.models import TOOLS, AllowedHost, McpServer, Worker
from apps.workers.presets import PRESETS, build_worker
from apps.workers.rules import RULE_FIELDS


class WorkerForm(RowForm[Worker]):
    warned_of_full = forms.BooleanField(
        label=_("I understand what Full allows"),
        required=False,
        help_text=_(
            "It will run any command, delete its own files and send data to any public host, and ask nobody. "
            "Text that it reads can talk it into that. Only the sandbox and its deny rules still hold."
        ),
    )
    tools = forms.MultipleChoiceField(
        label=_("Tools"),
        required=False,
        choices=[(name, format_lazy("{} ({})", label, name)) for name, label in TOOLS.items()],
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Only these are loaded. Autonomy and rules still judge each call."),
    )
    advanced = (
        "model",
        "colour",
        "specialities",
        "tools",
        "mcp_servers",
        "subfolder",
        "turn_minutes",
        "wakes_anyone",
        "can_message",
    )
    field_order = ["name", "handle", "role", "soul", "account", "coordinator", "autonomy", "warned_of_full"]

    class Meta(RowForm.Meta):
        model = Worker
        fields = Worker.audited
        widgets = {name: forms.Textarea(attrs={"rows": 2, "spellcheck": "false"}) for name in RULE_FIELDS}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["account"].empty_label = None  # type: ignore[attr-defined]
        if self.instance.pk is None:
            self.initial["colour"] = actions.choose_colour()
        elif self.instance.autonomy == Worker.Autonomy.FULL:
            del self.fields["warned_of_full"]

    def get_choices(self) -> dict[str, QuerySet]:
        return {
            "account": list_usable_accounts(self.actor),
            "can_message": list_workers().exclude(pk=self.instance.pk),
            "mcp_servers": McpServer.objects.order_by("slug"),
        }

    def clean_handle(self) -> str:
        return self.cleaned_data["handle"].removeprefix("@").lower()

    def perform(self) -> Worker:
        data, worker = self.cleaned_data, self.instance
        worker.tools = data["tools"]  # A model form would take "none ticked" for "left out".
        for name in ("soul", *RULE_FIELDS):
            setattr(worker, name, data[name].replace("\r\n", "\n"))
        related = {name: data[name] for name in ("can_message", "mcp_servers")}
        return actions.save_worker(self.actor, worker, warned_of_full=data.get("warned_of_full", False), **related)


class AllowedHostForm(RowForm[AllowedHost]):
    class Meta(RowForm.Meta):
        model = AllowedHost
        fields = ("address",)

    def perform(self) -> AllowedHost:
        return actions.allow_host(self.actor, self.instance)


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
