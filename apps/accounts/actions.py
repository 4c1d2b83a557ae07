import re
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.accounts.models import Account
from apps.audit import actions as audit
from apps.core.permissions import Actor
from apps.core.secrets import replace_secret
from apps.hosts.link import Link, LinkDown
from apps.hosts.models import get_local_host
from apps.projects.models import Project
from apps.runner.protocol import CheckEndpoint, Done, Failure


def prepare_account(account: Account, api_key: str) -> None:
    """Takes in a newly typed key, and makes sure that a stored one never goes to another address."""
    account.host_id = account.host_id or get_local_host().pk
    account.clean_fields()
    stored_url = Account.objects.filter(pk=account.pk).values_list("base_url", flat=True).first() or ""
    if account.scripted:
        if api_key or account.base_url:
            raise ValidationError({"scripted": _("The scripted model takes no key and no base URL.")})
        account.api_key = ""
        return
    if not re.fullmatch(r"[!-~]{0,4096}", api_key := api_key.strip()):
        raise ValidationError({"api_key": _("A key has no spaces, line breaks or accented letters.")})
    if not (api_key or account.api_key):
        raise ValidationError({"api_key": _("Enter the key, or choose the scripted model.")})
    account.api_key = replace_secret(
        account.api_key, api_key, old_url=stored_url, new_url=account.base_url, field="api_key"
    )


@transaction.atomic
def save_account(actor: Actor, account: Account, *, api_key: str, projects: Iterable[Project]) -> Account:
    prepare_account(account, api_key)
    return audit.save(actor, account, related={"projects": projects})


def share_account(actor: Actor, account: Account) -> None:
    if not account.projects.filter(pk=actor.project.pk).exists():
        audit.save(actor, account, related={"projects": [*account.projects.all(), actor.project]})


def delete_account(actor: Actor, account: Account) -> None:
    audit.delete(actor, account, in_use=_("Workers use it. Give them another account first."))


def try_account(account: Account) -> tuple[bool, str]:
    """Asks the model for one token, from the account's host."""
    model = account.choose_model()
    try:
        with Link(account.host) as link:
            problem = link.ask(CheckEndpoint(endpoint=account.build_endpoint(), model=model), Done).problem
    except LinkDown:
        return False, _("The runner does not answer. Run `agentroom doctor`.")
    if problem is None:
        return True, _("It works: %s answered.") % (_("the scripted model") if account.scripted else model)
    causes = {
        Failure.BAD_KEY: _("The provider refused the key (%s). Check it for typing mistakes."),
        Failure.UNREACHABLE: _("The provider cannot be reached (%s). Check the base URL and the network."),
    }
    return False, causes.get(problem.failure, _("The provider answered with an error (%s).")) % problem.detail
