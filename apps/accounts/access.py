from django.db.models import Q, QuerySet

from apps.accounts.models import Account
from apps.core.permissions import Actor, Permission


def list_usable_accounts(actor: Actor) -> QuerySet[Account]:
    """Those that the actor may give to a worker of their project."""
    usable = Q(pk__in=actor.project.accounts.values("pk"))
    if actor.can(Permission.MANAGE_SITE):
        usable |= Q(share_on_use=True)
    return Account.objects.filter(usable).order_by("slug")
