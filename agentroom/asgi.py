import os

import django
from channels.routing import ProtocolTypeRouter, URLRouter

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentroom.settings")
django.setup()

from apps.core.handler import Handler  # noqa: E402
from apps.room.urls import socket_urlpatterns  # noqa: E402

application = ProtocolTypeRouter({"http": Handler(), "websocket": URLRouter(socket_urlpatterns)})
