from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.db import transaction
from django.http import HttpRequest

from apps.audit import actions as audit
from apps.core import live
from apps.core.permissions import Actor


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    @transaction.atomic
    def login(self, request: HttpRequest, user: Any) -> None:
        super().login(request, user)
        audit.record(Actor(user), "signed_in", user)

    def logout(self, request: HttpRequest) -> None:
        super().logout(request)
        live.recheck_access_on_commit()

    @transaction.atomic
    def set_password(self, user: Any, password: str) -> None:
        super().set_password(user, password)
        live.recheck_access_on_commit()
        audit.record(Actor(user), "password_set", user)

    def add_message(self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kw: Any) -> None:
        if "/logged_" not in message_template:  # The next page shows that well enough.
            super().add_message(request, level, message_template, *args, **kw)
