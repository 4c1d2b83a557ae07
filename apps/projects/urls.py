from django.urls import path

from apps.projects.views import MEMBERS, PROJECTS, edit_project

urlpatterns = [*PROJECTS.urls, *MEMBERS.urls, path("p/<slug:project>/settings/", edit_project, name="project-settings")]
