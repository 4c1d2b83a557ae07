from django.db import DatabaseError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render

from apps.accounts.models import Account
from apps.core.permissions import Permission, Request, requires
from apps.overview.health import examine_turns
from apps.projects.access import list_projects


@requires(Permission.SIGNED_IN)
def show_home(request: Request) -> HttpResponse:
    context: dict[str, object] = {"projects": list_projects(request.actor.person)}
    if request.actor.can(Permission.MANAGE_SITE):
        context["faults"] = [part for part in examine_turns() if not part.works]
        context["has_account"] = Account.objects.exists()
    return render(request, "overview/home.html", context)


@requires(Permission.PUBLIC)
def report_health(request: Request) -> HttpResponse:
    try:
        parts = {part.key: part.works for part in examine_turns()}
    except DatabaseError:
        parts = {"database": False}
    response = JsonResponse(parts, status=200 if all(parts.values()) else 503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # A monitor asks often, and each start has a 503.
    return response
