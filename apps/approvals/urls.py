from django.urls import path

from apps.approvals.views import APPROVALS, TOOL_CALLS, decide

urlpatterns = [
    *APPROVALS.urls,
    *TOOL_CALLS.urls,
    path("p/<slug:project>/approvals/<int:pk>/decide/", decide, name="approval-decide"),
]
