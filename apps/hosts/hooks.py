from apps.core.registries import navigation
from apps.hosts.views import HOSTS, PRIVATE_ADDRESSES

navigation += [HOSTS.link("site", 40), PRIVATE_ADDRESSES.link("site", 50)]
