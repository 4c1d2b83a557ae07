from django.db.models import Q, QuerySet

from apps.changes.models import Branch, Check, Checkout, Repository
from apps.chat.access import list_channels
from apps.core.permissions import Actor


def find_repository() -> Repository | None:
    """Of the project in scope."""
    return next(iter(Repository.objects.all()), None)


def list_checkouts(actor: Actor) -> QuerySet[Checkout]:
    checkouts = Checkout.objects.filter(seat__channel__in=list_channels(actor))
    return checkouts.select_related("seat__worker", "seat__channel").order_by("-used_at")


def list_branches(actor: Actor) -> QuerySet[Branch]:
    branches = Branch.objects.filter(checkout__seat__channel__in=list_channels(actor))
    return branches.select_related("checkout__seat__worker", "checkout__seat__channel").order_by("-changed_at")


def list_checks(actor: Actor) -> QuerySet[Check]:
    return Check.objects.filter(Q(branch=None) | Q(branch__in=list_branches(actor))).order_by("-id")
