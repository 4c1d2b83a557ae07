from django.urls import include, path

from agentroom.api import api
from apps.core.permissions import Permission, requires

APPS = (
    "audit",
    "people",
    "projects",
    "hosts",
    "accounts",
    "workers",
    "turns",
    "usage",
    "approvals",
    "board",
    "changes",
    "questions",
    "room",
    "overview",
)

api_urls = api.urls
for route in api_urls[0]:  # The gate lets these through, and each operation's `auth` names its own permission.
    requires(Permission.PUBLIC)(route.callback)  # type: ignore[type-var]

urlpatterns = [path("api/v1/", api_urls), *(path("", include(f"apps.{app}.urls")) for app in APPS)]
