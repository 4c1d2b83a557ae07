"""Serves attachments so that none can act as a page of ours."""

from django.core.files.storage import default_storage
from django.http import FileResponse
from django.shortcuts import get_object_or_404

from apps.chat.access import get_channel
from apps.chat.models import Attachment, Channel
from apps.core.permissions import Permission, Request, requires

# No scripts, forms or requests: a worker has no network, and must not borrow a reader's.
POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


def serve_attachment(request: Request, channel: Channel, pk: int) -> FileResponse:
    attachment = get_object_or_404(Attachment.objects, message__channel=channel, pk=pk)
    # Browsers name the destination only to secure origins. The policy holds either way.
    framed = "frame" in request.GET and request.headers.get("Sec-Fetch-Dest", "iframe") == "iframe"
    shown = (
        "text/html; charset=utf-8"
        if framed and attachment.kind == "text/html"
        else attachment.is_image and attachment.kind
    )
    response = FileResponse(
        default_storage.open(attachment.path),
        as_attachment=not shown,
        filename=attachment.name,
        content_type=shown or "application/octet-stream",
    )
    response["Content-Security-Policy"], response["X-Frame-Options"] = POLICY, "SAMEORIGIN"
    response["Cache-Control"], response["Vary"] = "private, max-age=300", "Sec-Fetch-Dest, Cookie"
    return response


@requires(Permission.READ_CHANNEL)
def show_attachment(request: Request, project: str, channel: str, pk: int) -> FileResponse:
    return serve_attachment(request, get_channel(request.actor, channel), pk)
