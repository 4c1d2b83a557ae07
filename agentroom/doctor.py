"""`agentroom doctor`: checks each part, and says how to mend what fails."""

import shutil
from collections.abc import Iterator
from gettext import gettext as _
from pathlib import Path

from django.db import DatabaseError

from agentroom import programs, roles, servers
from agentroom.installation import Installation
from apps.runner.bubblewrap import SYSTEM_FOLDERS, find_bubblewrap
from apps.runner.runtimes.claude import find_cli
from apps.runner.sandbox import SYSTEM_PATH

COMMON_PROGRAMS = (
    "git",
    "make",
    "gcc",
    "python3",
    "pip",
    "uv",
    "node",
    "npm",
    "pnpm",
    "yarn",
    "cargo",
    "go",
    "java",
    "ruby",
)
MIN_FREE_BYTES = 2**30
# The part, whether it works, and what was found or what to do.
Finding = tuple[str, bool, str]


def examine(installation: Installation) -> Iterator[Finding]:
    fetched = programs.are_fetched()
    yield _("Programs"), fetched, str(programs.find_prefix()) if fetched else _("Run `agentroom prepare`.")
    cli = find_cli()
    yield "Claude Code", cli.exists(), str(cli) if cli.exists() else _("Reinstall claude-agent-sdk from its wheel.")
    if not installation.secrets_file.exists():
        yield _("Data folder"), False, _("Nothing is in %s yet. Run `agentroom up`.") % installation.folder
        yield _examine_sandbox()
        return
    yield from _examine_folder(installation)
    yield _examine_toolchains(installation)
    problems = {"PostgreSQL": servers.probe_database(installation), "Valkey": servers.probe_redis(installation)}
    for name, problem in problems.items():
        yield name, not problem, _("%s. Is `agentroom up` running?") % problem.rstrip(".") if problem else _("Answers.")
    if any(problems.values()):
        yield _examine_sandbox()
        return
    roles.set_up_django()
    from apps.overview.health import examine_turns

    try:
        yield from ((str(part.name), part.works, str(part.note)) for part in examine_turns())
    except DatabaseError:
        yield _("Database"), False, _("It is not ready. Restart `agentroom up`, which migrates it.")


def _examine_folder(installation: Installation) -> Iterator[Finding]:
    private = not installation.secrets_file.stat().st_mode & 0o077
    cure = _("Others can read them. Run: chmod 600 %s") % installation.secrets_file
    yield _("Secrets"), private, _("Only you can read them.") if private else cure
    free = shutil.disk_usage(installation.folder).free
    note = _("%(free).1f GB free in %(folder)s.") % {"free": free / 2**30, "folder": installation.folder}
    yield _("Disk"), free >= MIN_FREE_BYTES, note if free >= MIN_FREE_BYTES else f"{note} {_('Free at least 1 GB.')}"


def _examine_toolchains(installation: Installation) -> Finding:
    """As `up` last saw them. A link that leads out of what a sandbox sees is of no use there."""
    listed = installation.folder / "toolchains"
    extra = [each for each in listed.read_text().split(":") if each] if listed.exists() else []
    visible = [*map(Path, SYSTEM_FOLDERS), *(Path(each.removesuffix("/bin")) for each in extra)]
    found = {name: shutil.which(name, path=":".join([*extra, SYSTEM_PATH])) for name in COMMON_PROGRAMS}
    usable = [name for name, path in found.items() if path and any(map(Path(path).resolve().is_relative_to, visible))]
    note = _("Workers can run %s. Add folders with AGENTROOM_TOOLCHAINS.") % ", ".join(usable)
    return (
        _("Toolchains"),
        "git" in usable,
        note if "git" in usable else f"{note} {_('Repositories need git in /usr.')}",
    )


def _examine_sandbox() -> Finding:
    problem = find_bubblewrap(programs.find_prefix()).problem
    cure = _("No sandbox can start: %s. Allow user namespaces, as docs/security.md describes.") % problem
    return _("Isolation"), not problem, cure if problem else _("A sandbox can start here.")
