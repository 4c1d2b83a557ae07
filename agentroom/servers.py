"""The programs beside Django that an installation runs: PostgreSQL, Valkey and the runner."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from gettext import gettext as _
from pathlib import Path

import psycopg
import redis
from click import ClickException

from agentroom.installation import Installation, read_setting
from agentroom.supervisor import Service, Supervisor, execute
from apps.runner.bubblewrap import find_bubblewrap
from apps.runner.config import HostConfig

NOBODY = 65534
PLAIN_ENV = {"PATH": os.defpath, "LC_ALL": "C"}
POSTGRES_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "timezone": "UTC",
    "jit": "off",
    "random_page_cost": "1.1",
    "log_min_messages": "fatal",  # Lower levels quote statements, and so what people wrote.
    "log_min_error_statement": "panic",
}
CAPS = {
    "memory_mb": "SANDBOX_MEMORY_MB",
    "processes": "SANDBOX_PROCESSES",
    "temporary_mb": "SANDBOX_TEMPORARY_MB",
    "free_disk_mb": "FREE_DISK_MB",
}
# What the runner may inherit: how to reach providers, and where to find bubblewrap.
RUNNER_VARIABLES = {"PATH", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}


def start_servers(supervisor: Supervisor, installation: Installation, programs: Path) -> None:
    """Starts those that no URL replaces. Follow with `wait_for_servers`."""
    services = [] if installation.outside_database else [describe_postgres(installation, programs)]
    supervisor.start(*services, *([] if installation.outside_redis else [describe_valkey(installation, programs)]))


def wait_for_servers(supervisor: Supervisor, installation: Installation) -> None:
    if not installation.outside_database:  # Asked any earlier, it would log each attempt as fatal.
        supervisor.wait_for("PostgreSQL", partial(_says_ready, installation.postgres / "postmaster.pid"))
    for name, variable, outside, probe in (
        ("PostgreSQL", "AGENTROOM_DATABASE_URL", installation.outside_database, probe_database),
        ("Valkey", "AGENTROOM_REDIS_URL", installation.outside_redis, probe_redis),
    ):
        if not outside:
            supervisor.wait_for(name, partial(lambda probe: not probe(installation), probe))
        elif problem := probe(installation):
            facts = {"variable": variable, "problem": problem}
            raise ClickException(_("The server in %(variable)s does not answer: %(problem)s") % facts)


def _says_ready(pid_file: Path) -> bool:
    try:
        return pid_file.read_text().split()[-1:] == ["ready"]
    except FileNotFoundError:
        return False


def probe_database(installation: Installation) -> str:
    """What is wrong, or nothing."""
    try:
        psycopg.connect(installation.database_url, connect_timeout=5).close()
    except psycopg.Error as error:
        return str(error).splitlines()[0]
    return ""


def probe_redis(installation: Installation) -> str:
    try:
        with redis.Redis.from_url(installation.redis_url, socket_timeout=5, retry=None) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        return str(error)
    return ""


def describe_postgres(installation: Installation, programs: Path) -> Service:
    unprivileged, owner = _shed_root(programs)
    if not installation.postgres.exists():
        _create_cluster(installation, [*unprivileged, str(programs / "bin/initdb")])
    if owner is not None and installation.postgres.stat().st_uid != owner:
        subprocess.run(["chown", "-R", f"{owner}:{owner}", installation.postgres], check=True)
    settings = {**POSTGRES_SETTINGS, "unix_socket_directories": installation.sockets}
    command = [*unprivileged, str(programs / "bin/postgres"), "-D", str(installation.postgres)]
    command += [f"--{name}={value}" for name, value in settings.items()]
    return Service("postgres", partial(execute, command, PLAIN_ENV), stop_signal="INT")


def _shed_root(programs: Path) -> tuple[list[str], int | None]:
    """PostgreSQL refuses root. Gives the command that hides it, and who must then own the cluster."""
    if os.geteuid() != 0:
        return [], None
    if bwrap := find_bubblewrap(programs).program:
        return [bwrap, "--unshare-user", "--uid", str(NOBODY), "--gid", str(NOBODY), "--dev-bind", "/", "/"], 0
    if setpriv := shutil.which("setpriv"):
        # The capability takes the place of loosening root's home, where the programs and the data may be.
        user = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--securebits=+no_setuid_fixup"]
        return [setpriv, *user, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"], NOBODY
    raise ClickException(_("PostgreSQL does not run as root. Start AgentRoom as an ordinary user."))


def _create_cluster(installation: Installation, initdb: list[str]) -> None:
    draft = installation.postgres.with_suffix(".new")  # An interrupted first start leaves no half-made cluster.
    shutil.rmtree(draft, ignore_errors=True)
    with tempfile.NamedTemporaryFile("w", dir=installation.sockets) as password:
        password.write(installation.secrets.postgres)
        password.flush()
        command = [*initdb, "-D", str(draft), "--username=agentroom", f"--pwfile={password.name}"]
        command += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        result = subprocess.run(command, env=PLAIN_ENV, cwd="/", capture_output=True, text=True)
    if result.returncode:
        raise ClickException(_("Could not create the database: %s") % result.stderr.strip())
    draft.rename(installation.postgres)


def describe_valkey(installation: Installation, programs: Path) -> Service:
    settings = {
        "port": 0,
        "unixsocket": installation.sockets / "valkey",
        "unixsocketperm": 600,
        "requirepass": installation.secrets.valkey,
        "dir": installation.sockets,
        "save": '""',  # It only wakes things up, so it keeps nothing.
        "logfile": installation.sockets / "valkey.log",
        "loglevel": "warning",
    }
    file = installation.sockets / "valkey.conf"
    file.touch(mode=0o600)
    file.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    return Service("valkey", partial(execute, [str(programs / "bin/valkey-server"), str(file)], PLAIN_ENV))


def list_toolchains() -> list[Path]:
    folders = [
        Path(each).expanduser().absolute() for each in os.environ.get("AGENTROOM_TOOLCHAINS", "").split(":") if each
    ]
    for folder in folders:
        if not folder.is_dir() or Path.home().resolve().is_relative_to(folder.resolve()):
            raise ClickException(
                _("AGENTROOM_TOOLCHAINS: %s is no folder, or would show workers your whole home.") % folder
            )
    return folders


def configure_host(installation: Installation, programs: Path) -> HostConfig:
    return HostConfig(
        toolchains=list_toolchains(),
        socket=installation.runner_socket,
        seats=installation.seats,
        programs=programs,
        hidden=[installation.folder, installation.sockets],
        **{name: read_setting(variable, HostConfig.model_fields[name].default) for name, variable in CAPS.items()},
    )


def describe_runner(installation: Installation, programs: Path) -> Service:
    config = configure_host(installation, programs)
    (installation.folder / "toolchains").write_text(":".join(config.list_program_folders()))  # For `doctor`.
    env = {name: value for name, value in os.environ.items() if name.upper() in RUNNER_VARIABLES}
    env["PYTHONPATH"] = str(Path(__file__).parent.parent)
    return Service("runner", partial(execute, [sys.executable, "-m", "apps.runner", config.model_dump_json()], env))
