from django.urls import path

from apps.room import channels, composing, files, inbox, views
from apps.room.socket import Reader

PROJECT = "p/<slug:project>/"
CHANNEL = PROJECT + "c/<slug:channel>/"
MESSAGE = CHANNEL + "messages/<int:pk>/"

urlpatterns = [
    path("inbox/", inbox.show_inbox, name="inbox"),
    path("inbox/latest/", inbox.show_latest, name="inbox-latest"),
    path("inbox/dismiss/", inbox.dismiss, name="inbox-dismiss"),
    path(PROJECT, views.enter_project, name="project"),
    path(PROJECT + "sidebar/", views.show_sidebar, name="sidebar"),
    path(PROJECT + "search/", views.search, name="search"),
    path(PROJECT + "direct/", channels.open_direct, name="direct"),
    *channels.CHANNELS.urls,
    path(CHANNEL, views.show_channel, name="channel"),
    path(CHANNEL + "history/", views.show_history, name="channel-history"),
    path(CHANNEL + "read/", views.note_read, name="channel-read"),
    path(CHANNEL + "post/", composing.post_message, name="channel-post"),
    path(CHANNEL + "preview/", composing.preview_message, name="channel-preview"),
    path(CHANNEL + "participants/", channels.set_participant, name="participant-set"),
    path(CHANNEL + "participants/<int:pk>/remove/", channels.remove_participant, name="participant-remove"),
    path(CHANNEL + "files/<int:pk>/", files.show_attachment, name="attachment"),
    path(MESSAGE + "source/", composing.show_source, name="message-source"),
    path(MESSAGE + "edit/", composing.edit_message, name="message-edit"),
    path(MESSAGE + "delete/", composing.delete_message, name="message-delete"),
    path(MESSAGE + "aside/", composing.take_aside, name="message-aside"),
]
socket_urlpatterns = [path("live", Reader.as_asgi()), path(PROJECT + "live", Reader.as_asgi())]
