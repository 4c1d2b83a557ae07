"""Views that a button posts to. The page hears of the result over its socket, and of a refusal here."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core.permissions import Permission, Request, requires

View = Callable[..., HttpResponse | None]


def button(permission: Permission) -> Callable[[View], Callable[..., HttpResponse]]:
    def declare(view: View) -> Callable[..., HttpResponse]:
        @wraps(view)
        def answer(request: Request, **kwargs: Any) -> HttpResponse:
            try:
                return view(request, **kwargs) or HttpResponse(status=204)
            except ValidationError as error:
                return HttpResponse(" ".join(error.messages), "text/plain; charset=utf-8", status=422)
            except PermissionDenied as error:
                return HttpResponse(str(error) or _("You may not do this."), "text/plain; charset=utf-8", status=403)

        return requires(permission)(require_POST(answer))

    return declare
