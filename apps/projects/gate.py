"""Every page and API route passes here: who is asking, in which project, and whether they may."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRefresh
from django_scopes import scope
from ninja.security import HttpBearer

from apps.core.permissions import Actor, Permission, Request
from apps.people.access import authenticate_token
from apps.people.models import Person
from apps.projects.access import get_actor


def admit(request: Request, person: Person, permission: Permission) -> Actor:
    assert request.resolver_match
    actor = request.actor = get_actor(person, request.resolver_match.kwargs.get("project"))
    if actor.project:
        request.scopes.enter_context(scope(project=actor.project.pk))
    actor.require(permission)
    return actor


class Gate:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Request) -> HttpResponse:
        with ExitStack() as request.scopes, scope():
            response = self.get_response(request)
            request.scopes.close()
        if "Cache-Control" not in response:
            add_never_cache_headers(response)
        return response

    def process_view(self, request: Request, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest("The address holds a NUL character.")
        permission = getattr(view, "permission", None)
        if permission is None:
            raise PermissionDenied
        if permission is Permission.PUBLIC:
            return None
        if not request.user.is_authenticated:
            return HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.get_full_path())
        admit(request, request.user, permission)
        return None


class Needs(HttpBearer):
    """An API route's permission: `auth=Needs(Permission.POST)`. It is checked before the input is looked at."""

    def __init__(self, permission: Permission) -> None:
        super().__init__()
        self.permission = permission

    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        person = authenticate_token(token)
        return admit(cast(Request, request), person, self.permission) if person else None
