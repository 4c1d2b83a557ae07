from django.urls import path

from apps.workers import views
from apps.workers.servers import SERVERS

urlpatterns = [
    *views.WORKERS.urls,
    *views.ALLOWED_HOSTS.urls,
    *SERVERS.urls,
    path("p/<slug:project>/workers/templates/", views.add_presets, name="workers-presets"),
    path("p/<slug:project>/workers/try/", views.show_verdict, name="workers-try"),
]
