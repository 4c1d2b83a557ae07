from apps.chat.models import Channel, Participant
from apps.core.registries import on
from apps.projects.actions import MemberRemoved, ProjectCreated


@on(ProjectCreated)
def open_general(event: ProjectCreated) -> None:
    Channel.objects.create(project=event.project, slug="general", name="general")


@on(MemberRemoved)
def leave_channels(event: MemberRemoved) -> None:
    """Whoever comes back starts with nothing again."""
    Participant.objects.filter(person=event.membership.person_id).delete()
