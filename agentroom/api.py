"""The root of the HTTP API, and how its errors look."""

from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, RequestDataTooBig, ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from ninja import NinjaAPI

api = NinjaAPI(title="AgentRoom", version="1", urls_namespace="api", docs_url=None, auth=lambda request: None)
for app in ("projects", "accounts", "workers", "turns", "usage", "approvals", "board", "changes", "questions", "room"):
    api.add_router("", f"apps.{app}.api.router", tags=[app])
api.add_router("", "apps.room.channels_api.router", tags=["room"])


@api.exception_handler(ValidationError)
def explain_bad_input(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """In the same shape as the errors that schemas raise."""
    by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    detail = [
        {"type": "value_error", "loc": ["body"] if field == NON_FIELD_ERRORS else ["body", field], "msg": message}
        for field, messages in by_field.items()
        for message in messages
    ]
    return api.create_response(request, {"detail": detail}, status=409 if _is_conflict(error) else 422)


def _is_conflict(error: ValidationError) -> bool:
    return getattr(error, "code", None) == "conflict"


@api.exception_handler(PermissionDenied)
def explain_refusal(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(request, {"detail": str(error) or _("You may not do this.")}, status=403)


@api.exception_handler(RequestDataTooBig)
def explain_size(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return api.create_response(request, {"detail": _("The request is larger than 2.5 MB.")}, status=413)
