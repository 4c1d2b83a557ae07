from apps.hosts.views import HOSTS, PRIVATE_ADDRESSES

urlpatterns = [*HOSTS.urls, *PRIVATE_ADDRESSES.urls]
