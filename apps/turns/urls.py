from django.urls import path

from apps.turns import views

urlpatterns = [
    *views.TURNS.urls,
    path("p/<slug:project>/turns/<int:pk>/stop/", views.stop_turn, name="turn-stop"),
    path("p/<slug:project>/turns/<int:pk>/retry/", views.retry_turn, name="turn-retry"),
    path("p/<slug:project>/chains/<int:pk>/continue/", views.continue_chain, name="chain-continue"),
    path("p/<slug:project>/c/<slug:channel>/stop/", views.stop_channel, name="channel-stop"),
]
