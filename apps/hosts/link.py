"""A blocking connection to a host's runner."""

import socket
from collections import deque
from typing import Self, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from apps.hosts.models import Host
from apps.runner import protocol

Reply = TypeVar("Reply", bound=protocol.Frame)


class LinkDown(Exception):
    pass


class Link:
    def __init__(self, host: Host, *, timeout: float = 30) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(timeout)
        self._rest = bytearray()
        self._unread: deque[protocol.Event] = deque()
        try:
            self._socket.connect(str(settings.RUNNER_SOCKET))
        except OSError as error:
            self._socket.close()
            raise LinkDown(str(error)) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, operation: protocol.Operation) -> None:
        try:
            self._socket.sendall(operation.encode())
        except OSError as error:
            raise LinkDown(str(error)) from None

    def receive(self) -> list[protocol.Event]:
        """The events that one read completes, which may be none."""
        try:
            chunk = self._socket.recv(2**18)
        except OSError as error:
            raise LinkDown(str(error)) from None
        if not chunk or len(self._rest) > protocol.MAX_FRAME_BYTES:
            raise LinkDown("The runner closed the link.")
        self._rest += chunk
        if b"\n" not in chunk:
            return []
        *lines, self._rest = self._rest.split(b"\n")
        return [protocol.EVENTS.validate_json(line) for line in lines]

    def ask(self, operation: protocol.Operation, expected: type[Reply]) -> Reply:
        """For a link that carries no turn."""
        self.send(operation)
        while not self._unread:
            self._unread += self.receive()
        reply = self._unread.popleft()
        if not isinstance(reply, expected):
            raise LinkDown(f"Expected {expected.__name__}, got {type(reply).__name__}.")
        return reply


def fetch_status(host: Host) -> protocol.Status | None:
    try:
        with Link(host, timeout=2) as link:
            return link.ask(protocol.GetStatus(), protocol.Status)
    except LinkDown:
        return None


def describe_isolation(host: Host, status: protocol.Status | None) -> tuple[bool, str]:
    """Whether turns can run there, and how far workers are confined."""
    if status is None:
        return False, _("The runner does not answer. Is `agentroom up` running?")
    if not status.sandbox_problem:
        return True, _("Sandboxed: a worker sees its own folders and the system's programs, and has no network.")
    if host.runs_unisolated:
        return True, _("NOT ISOLATED: workers can reach all that the runner's user can. Every action needs approval.")
    cure = _(
        "No sandbox can start (%s). Allow user namespaces, as docs/security.md describes, "
        "or have a site admin mark the host as not isolated, under Site, Hosts."
    )
    return False, cure % status.sandbox_problem
