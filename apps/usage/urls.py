from apps.usage.views import CALLS

urlpatterns = CALLS.urls
