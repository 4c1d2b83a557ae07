"""Encryption at rest. A sealed value stays sealed on its model, so no page can show it by accident."""

from base64 import urlsafe_b64encode
from functools import cache
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext as _


class SealedField(models.TextField):
    """Holds what `seal` returned. The audit log notes only that it changed."""


@cache
def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(bytes.fromhex(settings.ENCRYPTION_KEY)))


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    return _cipher().decrypt(sealed).decode() if sealed else ""


def replace_secret(sealed: str, typed: str, *, old_url: str, new_url: str, field: str) -> str:
    """What to store: the newly typed secret, or else the old one, which never goes to another origin."""
    url = urlsplit(new_url)
    if typed:
        return seal(typed)
    if sealed and url[:2] != urlsplit(old_url)[:2]:
        raise ValidationError({field: _("The address has changed, so enter this again.")})
    return sealed
