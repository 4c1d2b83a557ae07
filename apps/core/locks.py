"""Named locks that last until the transaction ends."""

from django.db import connection


def lock(name: str) -> None:
    assert connection.in_atomic_block
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def lock_project(project_id: int) -> None:
    """Comes first in any transaction that locks more than one channel, so that no two of those can deadlock."""
    lock(f"project.{project_id}")
