"""The Django processes that `up` supervises."""

import os
import socket
import warnings
from contextlib import suppress

import django
from django.conf import settings


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "agentroom.settings"
    django.setup()


def run_web(listener: socket.socket) -> None:
    set_up_django()
    from agentroom.webserver import serve  # Importing daphne opens an event loop, which a fork must not inherit.

    serve(listener)


def run_turns() -> None:
    set_up_django()
    from apps.core.queues import celery

    # Celery warns root of pickled tasks, which it does not accept here.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    options = ["--pool=threads", f"--concurrency={settings.TURN_THREADS}", "--queues=host.local"]
    celery.start(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


def run_jobs() -> None:
    set_up_django()
    import django_rq
    from redis import RedisError

    with suppress(RedisError):  # Valkey has gone. If it comes back, the supervisor starts this again.
        django_rq.get_worker().work(logging_level="WARNING")


def run_clock() -> None:
    set_up_django()
    from apps.core.clock import run_forever

    run_forever()
