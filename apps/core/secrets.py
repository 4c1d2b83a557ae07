"""Encryption at rest. A sealed value stays sealed on its model, so no page can show it by accident."""

from base64 import urlsafe_b64encode
from functools import cache

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import models


class SealedField(models.TextField):
    """Holds what `seal` returned. The audit log notes only that it changed."""


@cache
def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(bytes.fromhex(settings.ENCRYPTION_KEY)))


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    return _cipher().decrypt(sealed).decode() if sealed else ""
