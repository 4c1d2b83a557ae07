import hashlib
from datetime import timedelta

from django.utils import timezone

from apps.people.models import Person, Token


def find_person(email: str) -> Person | None:
    return Person.objects.filter(email=email.strip().lower()).first()


def digest_token(secret: str) -> str:
    """A token is random and long, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate_token(secret: str) -> Person | None:
    try:
        token = Token.objects.select_related("person").get(digest=digest_token(secret))
    except Token.DoesNotExist:
        return None
    now = timezone.now()
    if token.used_at is None or now - token.used_at > timedelta(minutes=5):
        Token.objects.filter(pk=token.pk).update(used_at=now)
    return token.person if token.person.is_active else None
