from apps.core.registries import navigation
from apps.workers.views import WORKERS

navigation.append(WORKERS.link("settings", 10))
