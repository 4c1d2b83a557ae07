from apps.core.registries import navigation
from apps.hosts.views import HOSTS

navigation.append(HOSTS.link("site", 40))
