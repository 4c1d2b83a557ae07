from django.urls import path

from apps.workers.views import WORKERS, add_presets

urlpatterns = [*WORKERS.urls, path("p/<slug:project>/workers/templates/", add_presets, name="workers-presets")]
