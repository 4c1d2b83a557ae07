from django.urls import path

from apps.changes import setup_views, views

PROJECT = "p/<slug:project>/"

urlpatterns = [
    *views.BRANCHES.urls,
    *views.CHECKOUTS.urls,
    *setup_views.SETTINGS.urls,
    *setup_views.SERVICES.urls,
    path(PROJECT + "changes/<int:pk>/do/", views.act_on_branch, name="branch-act"),
    path(PROJECT + "changes/<int:pk>/patch/", views.download_patch, name="branch-patch"),
    path(PROJECT + "changes/storage/<int:pk>/do/", views.act_on_checkout, name="checkout-act"),
    path(PROJECT + "changes/checks/<int:pk>/", views.show_check, name="check"),
    path(PROJECT + "changes/pulls/", views.show_pulls, name="pulls"),
    path(PROJECT + "changes/fetch/", views.fetch_now, name="repository-fetch"),
    path(PROJECT + "repository/", setup_views.edit_repository, name="repository"),
    path(PROJECT + "environment/", setup_views.edit_environment, name="environment"),
    path(PROJECT + "environment/check/", setup_views.check_base, name="environment-check"),
]
