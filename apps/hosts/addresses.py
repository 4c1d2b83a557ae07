"""Network addresses as admins type them."""

import re
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

USUAL_PORTS = (80, 443)


def clean_address(text: str) -> str:
    """`host`, `*.domain` or either with `:port`, from that or from a pasted URL."""
    try:
        url = urlsplit(text.strip() if "//" in text else f"//{text.strip()}")
        host, port = (url.hostname or "").removesuffix(".").encode("idna").decode(), url.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"[a-z0-9_.-]+|\*(\.[a-z0-9_-]+){2,}|[0-9a-f:.]+", host):
        raise ValidationError(
            {"address": _("Give a host, such as example.com, *.example.com or git.example.com:8443.")}
        )
    return name_address(host, port)


def name_address(host: str, port: int | None) -> str:
    """With no port, an address stands for both 80 and 443."""
    host = f"[{host}]" if ":" in host else host
    return host if port in (None, *USUAL_PORTS) else f"{host}:{port}"


def list_covering(host: str, port: int) -> list[str]:
    """Every way in which a list could name this host and port."""
    labels = host.split(".")
    return [name_address(name, port) for name in (host, *(".".join(["*", *labels[n:]]) for n in range(1, len(labels))))]


def locate_url(text: str) -> tuple[str, int]:
    url = urlsplit(text)
    return (url.hostname or "").removesuffix("."), url.port or (80 if url.scheme == "http" else 443)
