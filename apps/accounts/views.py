import django_tables2 as tables
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.accounts import actions
from apps.accounts.forms import AccountForm
from apps.accounts.models import Account
from apps.core.console import Action, Section
from apps.core.permissions import Permission, Request, requires
from apps.core.tables import FlagColumn


class AccountTable(tables.Table):
    slug = tables.Column()
    runtime = tables.Column()
    scripted = FlagColumn()
    base_url = tables.Column()
    projects = tables.ManyToManyColumn(filter=lambda projects: projects.all())


ACCOUNTS = Section(
    name="accounts",
    prefix="site/accounts/",
    model=Account,
    title=_("Model accounts"),
    icon="key-round",
    about=_("An account is a way to reach a model. Many workers can share one."),
    rows=lambda actor: Account.objects.prefetch_related("projects").order_by("slug"),
    view=Permission.MANAGE_SITE,
    manage=Permission.MANAGE_SITE,
    table=AccountTable,
    search=("slug", "base_url"),
    filters=("scripted",),
    details=Account.audited,
    form=AccountForm,
    edit_template="accounts/edit.html",
    add_title=_("Add an account"),
    actions=(Action("delete", _("Delete"), actions.delete_account, _("The stored key is destroyed."), dangerous=True),),
)


@requires(Permission.MANAGE_SITE)
@require_POST
def try_account(request: Request, pk: int | None = None) -> HttpResponse:
    account = get_object_or_404(ACCOUNTS.rows(request.actor), pk=pk) if pk else None
    works, note = AccountForm(request.POST, instance=account, actor=request.actor).try_out()
    return render(request, "core/outcome.html", {"works": works, "note": note})
