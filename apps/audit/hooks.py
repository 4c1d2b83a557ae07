from apps.audit.views import PROJECT_AUDIT, SITE_AUDIT
from apps.core.registries import navigation

navigation += [PROJECT_AUDIT.link("settings", 80), SITE_AUDIT.link("site", 80)]
