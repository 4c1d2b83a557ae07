from django.urls import path

from apps.room import views
from apps.room.socket import Reader

CHANNEL = "p/<slug:project>/c/<slug:channel>/"

urlpatterns = [
    path("p/<slug:project>/", views.enter_project, name="project"),
    path("p/<slug:project>/sidebar/", views.show_sidebar, name="sidebar"),
    path(CHANNEL, views.show_channel, name="channel"),
    path(f"{CHANNEL}history/", views.show_history, name="channel-history"),
    path(f"{CHANNEL}post/", views.post_message, name="channel-post"),
]
socket_urlpatterns = [path("p/<slug:project>/live", Reader.as_asgi())]
