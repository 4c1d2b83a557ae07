"""Reaches a project's real repository. Credentials go through the environment or a private file, never in arguments."""

import os
import re
import shlex
import tempfile
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from apps.runner.config import HostConfig
from apps.runner.git.jobs import Source
from apps.runner.git.process import GitFailed
from apps.runner.outbound import find_addresses

SCP_STYLE = re.compile(r"(\w[\w.-]*@\w[\w.-]*):(?!/)(\S+)")


def locate_source(url: str) -> tuple[str, str, int]:
    """The scheme, host and port. Raises `ValueError` for anything but https and ssh."""
    parts = urlsplit(f"ssh://{found[1]}/" if (found := SCP_STYLE.fullmatch(url)) else url)
    valid = re.fullmatch(r"\w[\w.-]*|[0-9a-f:]+", parts.hostname or "", re.ASCII) and not re.search(r"[\s\\%?#]", url)
    if (
        parts.scheme not in ("https", "ssh")
        or not valid
        or parts.password
        or (parts.scheme == "https" and parts.username)
    ):
        raise ValueError(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 22)


def configure(settings: dict[str, str]) -> dict[str, str]:
    """Git settings as environment variables."""
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


@asynccontextmanager
async def reach(source: Source, config: HostConfig, folder: Path) -> AsyncIterator[dict[str, str]]:
    """The environment in which git can use `source.location`, and no other address."""
    if source.location.startswith("/"):
        _check_folder(Path(source.location).resolve(), config)
        yield {"GIT_ALLOW_PROTOCOL": "file"}
        return
    scheme, host, port = locate_source(source.location)
    addresses = await find_addresses(host, port, may_be_private=source.may_be_private)
    if scheme == "https":
        pinned = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
        settings = {"http.followRedirects": "false", "http.lowSpeedLimit": "100", "http.lowSpeedTime": "60"}
        settings |= {} if host in addresses else {"http.curloptResolve": f"{host}:{port}:{pinned}"}
        if source.token:
            login = source.token if ":" in source.token else f"x-access-token:{source.token}"
            settings["http.extraHeader"] = f"Authorization: Basic {b64encode(login.encode()).decode()}"
        trusted = {"GIT_SSL_CAINFO": path} if (path := os.environ.get("SSL_CERT_FILE")) else {}
        yield {"GIT_ALLOW_PROTOCOL": "https", **trusted, **configure(settings)}
        return
    with tempfile.NamedTemporaryFile("w", dir=config.socket.parent) as key:
        key.write(source.ssh_key)
        key.flush()
        options = {
            **{"HostName": min(addresses, key=lambda each: ":" in each), "HostKeyAlias": host, "ConnectTimeout": 15},
            **{"BatchMode": "yes", "IdentitiesOnly": "yes", "IdentityAgent": "none", "ServerAliveInterval": 20},
            **{"StrictHostKeyChecking": "accept-new", "UserKnownHostsFile": f'"{folder}/known_hosts"'},
        }
        command = ["ssh", "-F", "/dev/null", "-i", key.name, *(f"-o{name}={value}" for name, value in options.items())]
        yield {"GIT_ALLOW_PROTOCOL": "ssh", "GIT_SSH_COMMAND": shlex.join(command)}


def _check_folder(path: Path, config: HostConfig) -> None:
    if path.is_relative_to(config.seats):
        raise GitFailed("A worker can write to that folder. Choose another.")
    if not path.is_dir():
        raise GitFailed(f"There is no folder {path} on the host.")
    if not ((path / ".git").exists() or (path / "HEAD").exists()):
        raise GitFailed(f"{path} is not the top of a git repository. Run there: git init && git add -A && git commit")
    if (path / ".git/shallow").exists() or (path / "shallow").exists():
        raise GitFailed(f"{path} is a shallow clone. Run there: git fetch --unshallow")
