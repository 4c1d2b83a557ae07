from django.urls import path

from apps.overview import demo, setup, views

urlpatterns = [
    path("", views.show_home, name="home"),
    path("demo/", demo.run_demo, name="demo"),
    path("healthz", views.report_health, name="health"),
    path("welcome/account/", setup.add_account, name="setup-account"),
    path("welcome/project/", setup.add_project, name="setup-project"),
    path("welcome/team/<slug:project>/", setup.add_team, name="setup-team"),
    path("setup/<slug:key>/", setup.add_admin, name="setup"),
]
