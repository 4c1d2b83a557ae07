from django.core.files.storage import default_storage

from apps.chat.models import Attachment, Channel, Participant
from apps.core.registries import on
from apps.projects.actions import MemberRemoved, ProjectCreated
from apps.projects.jobs import ProjectPurging


@on(ProjectCreated)
def open_general(event: ProjectCreated) -> None:
    Channel.objects.create(project=event.project, slug="general", name="general")


@on(MemberRemoved)
def leave_channels(event: MemberRemoved) -> None:
    """Whoever comes back starts with nothing again."""
    Participant.objects.filter(person=event.membership.person_id).delete()


@on(ProjectPurging)
def remove_attachments(event: ProjectPurging) -> None:
    for path in Attachment.objects.values_list("path", flat=True).iterator():
        default_storage.delete(path)
