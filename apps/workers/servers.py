"""The further MCP servers that a project's workers can be given."""

import re
from typing import Any

import django_tables2 as tables
from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from apps.audit import actions as audit
from apps.core.console import Action, Section
from apps.core.forms import RowForm
from apps.core.permissions import Actor, Permission
from apps.core.secrets import replace_secret
from apps.hosts.addresses import locate_url
from apps.hosts.models import is_listed
from apps.runner.outbound import is_plainly_private
from apps.workers.models import McpServer


def save_server(actor: Actor, server: McpServer, *, secret: str) -> McpServer:
    server.clean_fields()
    stored_url = McpServer.objects.filter(pk=server.pk).values_list("url", flat=True).first() or ""
    if not re.fullmatch(r"[ -~]{0,8192}", secret):
        raise ValidationError({"secret": _("A credential has no line breaks or accented letters.")})
    server.secret = replace_secret(server.secret, secret, old_url=stored_url, new_url=server.url, field="secret")
    if server.url != stored_url:
        server.vouched_for = actor.can(Permission.MANAGE_SITE)
    host, port = locate_url(server.url)
    if is_plainly_private(host) and not (server.vouched_for or is_listed(host, port)):
        raise ValidationError({"url": _("This is a private address. A site admin must enter it, or list it first.")})
    return audit.save(actor, server)


class ServerForm(RowForm[McpServer]):
    # Not the model's field, so the stored value never reaches the form.
    secret = forms.CharField(
        label=_("Credential"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text=_("The header's whole value, such as “Bearer abc123”. Stored encrypted. Workers never see it."),
    )
    advanced = ("header",)

    class Meta(RowForm.Meta):
        model = McpServer
        fields = ("slug", "url", "header")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.secret:
            self.fields["secret"].help_text = _("One is stored. Leave this empty to keep it.")

    def perform(self) -> McpServer:
        return save_server(self.actor, self.instance, secret=self.cleaned_data["secret"])


class ServerTable(tables.Table):
    slug = tables.Column()
    url = tables.Column()


SERVERS = Section(
    name="servers",
    prefix="p/<slug:project>/mcp-servers/",
    model=McpServer,
    title=_("MCP servers"),
    icon="plug",
    about=_("Further tools for workers, over HTTP. Give a server to a worker on the worker's page."),
    rows=lambda actor: McpServer.objects.order_by("slug"),
    view=Permission.MANAGE_WORKERS,
    manage=Permission.MANAGE_WORKERS,
    table=ServerTable,
    search=("slug", "url"),
    details=("slug", "url", "header", "secret"),
    form=ServerForm,
    add_title=_("Add a server"),
    actions=(
        Action(
            "delete", _("Delete"), audit.delete, _("Workers lose their tools from their next turn."), dangerous=True
        ),
    ),
)
