"""The socket that every page opens. It only listens: every write is a POST."""

from contextlib import suppress
from urllib.parse import urlsplit

from autobahn.exception import Disconnected
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import QueryDict, parse_cookie
from django.http.request import split_domain_port, validate_host

from apps.core.handler import in_thread
from apps.core.permissions import Permission
from apps.core.text import read_number
from apps.room.feed import Feed, join_feed
from apps.room.sight import Sight, find_sight

NO_ACCESS, TRY_AGAIN, ONLY_LISTENS = 4403, 4503, 4400


class Reader(AsyncWebsocketConsumer):
    permission = Permission.ENTER_PROJECT
    channel_layer_alias = "none"  # The hub takes a channel layer's place.
    feed: Feed | None = None
    sight: Sight

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        query = QueryDict(self.scope["query_string"])
        self.session_key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
        self.channel, self.rev = read_number(query.get("channel")), read_number(query.get("after")) or 0
        slug = self.scope["url_route"]["kwargs"].get("project")
        sight = None
        if _is_from_our_page(headers):
            sight = await in_thread(lambda: find_sight(self.session_key, self.permission, slug=slug))
        if sight is None or not self._suffices(sight):
            await self.close()
            return
        self.sight = sight
        await self.accept()
        self.feed = join_feed(self)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        self._leave()
        await self.close(ONLY_LISTENS)

    async def disconnect(self, code: int) -> None:
        self._leave()

    async def tell(self, text: str) -> None:
        if self.feed:
            with suppress(Disconnected):  # `disconnect` is on its way.
                await self.base_send({"type": "websocket.send", "text": text})

    async def change_sight(self, sight: Sight | None) -> None:
        if sight is None or not self._suffices(sight) or sight.is_guest != self.sight.is_guest:
            await self.dismiss(retry=False)
        elif sight != self.sight:
            self.sight = sight
            await self.tell('{"type": "sidebar"}')

    async def dismiss(self, *, retry: bool) -> None:
        feed, self.feed = self.feed, None
        if feed:
            await self.close(TRY_AGAIN if retry else NO_ACCESS)
            feed.leave(self)

    def _suffices(self, sight: Sight) -> bool:
        return self.channel is None or self.channel in sight.channels

    def _leave(self) -> None:
        feed, self.feed = self.feed, None
        if feed:
            feed.leave(self)


def _is_from_our_page(headers: dict[str, str]) -> bool:
    """Browsers send our cookie from any site's page, and from any other port of this host."""
    origin, host = headers.get("origin", ""), headers.get("host", "")
    if origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    is_ours = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_ours and origin == f"{urlsplit(settings.PUBLIC_URL).scheme}://{host}"
