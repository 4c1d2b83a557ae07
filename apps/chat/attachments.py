"""Files that come with a message."""

import mimetypes
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from apps.chat.models import Attachment, Channel, Message
from apps.runner.protocol import MAX_FILE_BYTES

MAX_FILES = 10
MAX_NAME_BYTES = 200


def clean_name(name: str) -> str:
    """Safe as a file's name, in a header and in a prompt. A long one loses its start, and keeps its type."""
    printable = "".join(each for each in re.split(r"[/\\]", name)[-1] if each.isprintable() and each not in '<>"')
    return printable.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").strip(" .") or "file"


def check_files(files: Sequence[File]) -> None:
    if len(files) > MAX_FILES:
        raise ValidationError({"files": _("A message can have at most %d files.") % MAX_FILES})
    for file in files:
        if file.size > MAX_FILE_BYTES:
            raise ValidationError({"files": _("%s is larger than the limit of 25 MB.") % clean_name(file.name or "")})


@contextmanager
def store_files(channel: Channel, files: Sequence[File]) -> Iterator[list[Attachment]]:
    """Writes the files before any lock is taken. Those that `attach` has not been given by the end are removed."""
    check_files(files)
    stored: list[Attachment] = []
    kept = False
    try:
        for file in files:
            name = clean_name(file.name or "")
            path = default_storage.save(f"{channel.project_id}/{uuid4().hex}", file)
            kind = mimetypes.guess_type(name)[0] or ""
            stored.append(Attachment(project_id=channel.project_id, path=path, name=name, size=file.size, kind=kind))
        yield stored
        kept = True
    finally:
        for attachment in stored:
            if not (kept and attachment.pk):
                default_storage.delete(attachment.path)


def attach(message: Message, attachments: Sequence[Attachment]) -> None:
    for attachment in attachments:
        attachment.message = message
        attachment.save()
