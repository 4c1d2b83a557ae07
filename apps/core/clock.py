"""A small loop that does what is due. Every duty is safe to run twice at once."""

import logging
import time
from typing import NoReturn

from django.db import connection
from django_scopes import scopes_disabled

from apps.core import live
from apps.core.registries import clock_duties

log = logging.getLogger(__name__)


def tick() -> None:
    for duty in clock_duties:
        try:
            with scopes_disabled():
                duty()
        except Exception:
            log.exception("The clock's duty %s failed", duty.__name__)
            connection.close()
    live.report_alive("clock")


def run_forever() -> NoReturn:
    while True:
        tick()
        time.sleep(1)
