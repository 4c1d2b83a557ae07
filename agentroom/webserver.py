"""daphne, on a socket that the supervisor holds open across restarts."""

import socket
from typing import Any

from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.server import Server
from django.conf import settings
from twisted.internet import reactor
from twisted.web.http import HTTPChannel

from agentroom.asgi import application

TOO_LARGE = b'{"detail": "The request is larger than %d MB."}' % (settings.MAX_REQUEST_BYTES // 2**20)


class BoundedRequest(WebRequest):
    """daphne stores a whole body before Django sees it, so the limit has to be here."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse each upload too, on the event loop, and refuse some that browsers send.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received = 0

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length and length > settings.MAX_REQUEST_BYTES:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received <= settings.MAX_REQUEST_BYTES:
            super().handleContentChunk(data)
        elif not self.transport.disconnecting:
            self._refuse()

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.received <= settings.MAX_REQUEST_BYTES:
            super().requestReceived(command, path, version)

    def _refuse(self) -> None:
        head = b"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"
        self.transport.write(head % len(TOO_LARGE) + b"Connection: close\r\n\r\n" + TOO_LARGE)
        self.transport.loseConnection()


class Factory(HTTPFactory):
    def buildProtocol(self, addr: object) -> HTTPChannel:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = BoundedRequest
        return protocol


def serve(listener: socket.socket) -> None:
    def adopt_listener() -> None:
        listener.setblocking(False)
        reactor.adoptStreamPort(listener.fileno(), listener.family, Factory(server))

    # daphne insists on an endpoint, but can adopt only an IPv4 socket, and only with its own request class.
    sizes = {"websocket_max_frame_size": 4096, "websocket_max_message_size": 2**23}  # The second bounds ours too.
    server = Server(application, ["adopted"], ready_callable=adopt_listener, **sizes)
    server.endpoints = []
    server.run()
