"""`agentroom up`: everything an installation needs, in the foreground."""

import gc
import os
import resource
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from gettext import gettext as _
from importlib import import_module

from click import ClickException, echo
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agentroom import roles, servers
from agentroom.installation import Installation
from agentroom.programs import fetch_programs
from agentroom.supervisor import AlreadyRunning, Service, Supervisor, lock_folder

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Loaded before the forks, so that they share it.
PRELOADED = (
    *("agentroom.urls", "agentroom.asgi", "apps.engine.tasks", "django_rq"),
    *("celery.apps.worker", "celery.bin.celery", "kombu.transport.redis"),
    # Not daphne.server or the reactor, which open an event loop.
    *("daphne.http_protocol", "daphne.ws_protocol", "twisted.internet.asyncioreactor", "twisted.internet.endpoints"),
)


def run(installation: Installation, *, host: str, port: int, public_url: str | None) -> None:
    installation.create()
    _raise_file_limit()
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(lock_folder(installation.folder))
        programs = fetch_programs()
        listener = stack.enter_context(_listen(host, port))
        installation.url_file.write_text(public_url or _local_url(host, listener))
        os.environ["AGENTROOM_LISTENING_PORT"] = str(listener.getsockname()[1])
        supervisor = stack.enter_context(Supervisor(installation.sockets))
        servers.start_servers(supervisor, installation, programs)
        supervisor.start(servers.describe_runner(installation, programs))
        roles.set_up_django()
        for module in PRELOADED:
            import_module(module)
        servers.wait_for_servers(supervisor, installation)
        migrate()
        greeting = _greet(installation, host, public_url)
        _prepare_to_fork()
        supervisor.start(
            Service("web", partial(roles.run_web, listener)),
            Service("web-2", partial(roles.run_web, listener)),  # One Python process can use only one core.
            Service("turns", roles.run_turns),
            Service("jobs", roles.run_jobs),
            Service("jobs-2", roles.run_jobs),  # So that one long check does not hold up a clone.
            Service("clock", roles.run_clock),
        )
        echo(greeting)
        while True:
            time.sleep(0.2)
            supervisor.keep_alive()


@contextmanager
def open_installation(installation: Installation) -> Iterator[None]:
    """Django on a live database, for one command. If `up` is not running, the servers run just for it."""
    if not (installation.secrets_file.exists() or installation.outside_database):
        problem = _("There is no installation in %s. Run `agentroom up` first, or name it with --data-dir.")
        raise ClickException(problem % installation.folder)
    with ExitStack() as stack:
        supervisor = Supervisor(installation.sockets)
        roles.set_up_django()
        with suppress(AlreadyRunning):
            stack.enter_context(lock_folder(installation.folder, briefly=True))
            servers.start_servers(stack.enter_context(supervisor), installation, fetch_programs())
            servers.wait_for_servers(supervisor, installation)
            migrate()
        servers.wait_for_servers(supervisor, installation)
        supervisor.wait_for(_("The database"), _is_migrated)
        stack.callback(_close_database)
        yield


def migrate() -> None:
    if not _is_migrated():
        echo(_("Preparing the database…"), err=True)
        call_command("migrate", verbosity=0, skip_checks=True)


def _is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def _close_database() -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def _prepare_to_fork() -> None:
    _close_database()
    gc.collect()
    gc.freeze()  # Otherwise each child's collector touches, and so copies, every shared page.


def _stop(number: int, frame: object) -> None:
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    echo(_("Stopping…"), err=True)
    raise KeyboardInterrupt


def _raise_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10240)), hard))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        problem = _("Cannot listen on %(host)s:%(port)s: %(cause)s. Choose another with --host or --port.")
        raise ClickException(problem % {"host": host, "port": port, "cause": error.strerror}) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _local_url(host: str, listener: socket.socket) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _greet(installation: Installation, host: str, public_url: str | None) -> str:
    from apps.overview.setup import find_setup_link

    lines = [_("AgentRoom is at %s") % installation.public_url, _("Its data is in %s") % installation.folder]
    if host in ("0.0.0.0", "::") and not public_url:
        lines.append(_("To open it from other machines, give their address for it with --public-url."))
    if link := find_setup_link():
        lines += ["", _("Open this link to create the first admin. It works once:"), f"  {link}"]
    return "\n".join(["", *lines, ""])
