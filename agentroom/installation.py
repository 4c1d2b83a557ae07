"""One installation: its data folder, secrets, sockets and address."""

import hashlib
import json
import os
import secrets
import stat
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from gettext import gettext as _
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs
from click import ClickException

DEFAULT_URL = "http://127.0.0.1:8000"
MAX_SOCKET_FOLDER = 80  # A socket's whole path must fit in 104 bytes on macOS.


def read_setting(name: str, default: int) -> Any:
    text = os.environ.get(f"AGENTROOM_{name}", "").strip() or str(default)
    if not (text.isdecimal() and int(text)):
        raise ClickException(_("AGENTROOM_%(name)s must be a whole number above 0, not %(text)r.") % locals())
    return int(text)


@dataclass(frozen=True, repr=False)
class Secrets:
    signing: str = field(default_factory=secrets.token_hex)
    encryption: str = field(default_factory=secrets.token_hex)
    postgres: str = field(default_factory=secrets.token_hex)
    valkey: str = field(default_factory=secrets.token_hex)


class Installation:
    def __init__(self, folder: Path | None = None) -> None:
        chosen = folder or os.environ.get("AGENTROOM_DATA_DIR") or platformdirs.user_data_dir("agentroom")
        self.folder = Path(chosen).expanduser().resolve()
        self.postgres = self.folder / "postgres"
        self.seats = self.folder / "seats"
        self.files = self.folder / "files"
        self.secrets_file = self.folder / "secrets.json"
        self.url_file = self.folder / "public-url"
        self.outside_database = os.environ.get("AGENTROOM_DATABASE_URL")
        self.outside_redis = os.environ.get("AGENTROOM_REDIS_URL")

    def create(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ClickException(_("Cannot use the data folder: %s") % error) from None

    @cached_property
    def secrets(self) -> Secrets:
        if not self.secrets_file.exists():
            if self.postgres.exists():
                raise ClickException(_("%s is missing. Put it back: the stored data needs it.") % self.secrets_file)
            self.create()
            with tempfile.NamedTemporaryFile("w", dir=self.folder) as draft:  # Mode 0600.
                json.dump(asdict(Secrets()), draft, indent=2)
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):  # Of two first starts, one wins and both read its file.
                    os.link(draft.name, self.secrets_file)
        return Secrets(**json.loads(self.secrets_file.read_text()))

    @cached_property
    def sockets(self) -> Path:
        self.create()
        folder = self.folder / "run"
        # The servers each have their own rules for quoting a path, so an unusual one is avoided too.
        if len(str(folder)) > MAX_SOCKET_FOLDER or quote(str(folder)) != str(folder):
            folder = Path("/tmp") / f"agentroom-{hashlib.sha256(bytes(self.folder)).hexdigest()[:16]}"
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077 or found.st_uid != os.geteuid():
            raise ClickException(_("%s must be a folder that only you can open.") % folder)
        return folder

    @property
    def runner_socket(self) -> Path:
        return self.sockets / "runner"

    @property
    def database_url(self) -> str:
        own = f"postgresql://agentroom:{self.secrets.postgres}@/postgres?host={self.sockets}&port=5432"
        return self.outside_database or own

    @property
    def redis_url(self) -> str:
        return self.outside_redis or f"unix://:{self.secrets.valkey}@{self.sockets}/valkey"

    @property
    def public_url(self) -> str:
        """The address that `up` last served, so that every command hands out the same links."""
        return self.url_file.read_text().strip() if self.url_file.exists() else DEFAULT_URL
