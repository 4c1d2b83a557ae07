from apps.hosts.views import HOSTS

urlpatterns = HOSTS.urls
