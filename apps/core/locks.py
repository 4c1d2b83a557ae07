"""Named locks that last until the transaction ends."""

from django.db import connection


def lock(name: str) -> None:
    assert connection.in_atomic_block
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
