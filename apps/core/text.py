"""Rules for text that many apps share."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator
from django.utils.translation import gettext_lazy as _

validate_slug = RegexValidator(
    r"\A[a-z0-9]([a-z0-9_-]*[a-z0-9])?\Z",
    _("Use lower-case letters and digits, with hyphens or underscores between them."),
)


validate_inner_path = RegexValidator(
    r"(?i)\A(?!(.*/)?(\.\.?|\.git)(/|\Z))[\w.@][\w.@+ -]*(/[\w.@+ -]+)*\Z",
    _("Give a path inside the checkout, such as apps/api."),
)


def validate_endpoint(text: str) -> None:
    """An HTTP address that holds no secret, since addresses are shown and audited."""
    URLValidator(schemes=["http", "https"], regex=r"\Ahttps?://[^\s/?#]+\S*\Z")(text)  # Inner names have no dot.
    url = urlsplit(text)
    try:
        url.port  # noqa: B018  Reading it checks it.
    except ValueError:
        raise ValidationError(_("A port is a number up to 65535.")) from None
    if url.username or url.password or url.query or url.fragment:
        raise ValidationError(_("Leave out the user name, password and query."))


def make_storable(value: Any) -> Any:
    """A JSON value without NUL characters, which PostgreSQL cannot store. For what a model or a CLI wrote."""
    match value:
        case str():
            return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
        case list():
            return [make_storable(item) for item in value]
        case dict():
            return {make_storable(key): make_storable(item) for key, item in value.items()}
    return value


def read_number(text: str | None) -> int | None:
    """An id or a count from an address or a form, if it is one that the database could hold."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else None


def shorten(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"
