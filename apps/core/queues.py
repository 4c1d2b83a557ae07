"""Hands work to Celery and RQ after a commit. A lost hand-over is made good by the clock, so it never fails a write."""

import logging
from collections.abc import Callable

import django_rq
from celery import Celery
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import RedisError

log = logging.getLogger(__name__)

celery = Celery("agentroom", include=["apps.engine.tasks"], fixups=[])
celery.conf.update(
    broker_url=settings.REDIS_URL.replace("unix://", "redis+socket://", 1),
    broker_transport_options={"max_retries": 0},  # With Redis down, a send fails in milliseconds.
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
)


def send_task_on_commit(name: str, *args: int, queue: str, delay: float = 0) -> None:
    def send() -> None:
        try:
            celery.send_task(name, args, queue=queue, countdown=delay or None, ignore_result=True)
        except (OperationalError, RedisError) as error:
            log.warning("Could not queue %s; the clock will. %s", name, error)

    transaction.on_commit(send)


def start_job_on_commit(job: Callable[[int], None], argument: int) -> None:
    def start() -> None:
        try:
            django_rq.enqueue(job, argument)
        except RedisError as error:
            log.warning("Could not queue %s; the clock will. %s", job.__name__, error)

    transaction.on_commit(start)
