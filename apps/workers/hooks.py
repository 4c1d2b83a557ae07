from apps.core.registries import navigation
from apps.workers.servers import SERVERS
from apps.workers.views import ALLOWED_HOSTS, WORKERS

navigation += [WORKERS.link("settings", 10), ALLOWED_HOSTS.link("settings", 30), SERVERS.link("settings", 40)]
