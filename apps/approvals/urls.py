from django.urls import path

from apps.approvals.views import APPROVALS, decide

urlpatterns = [*APPROVALS.urls, path("p/<slug:project>/approvals/<int:pk>/decide/", decide, name="approval-decide")]
