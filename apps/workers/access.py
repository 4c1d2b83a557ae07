from django.db.models import QuerySet

from apps.workers.models import Worker


def list_workers() -> QuerySet[Worker]:
    """The working team of the project in scope."""
    return Worker.objects.filter(retired_at=None).order_by("-coordinator", "handle")
