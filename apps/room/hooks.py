from django.utils.translation import gettext_lazy as _

from apps.core.permissions import Permission
from apps.core.registries import Link, navigation

navigation.append(Link("work", 5, _("Search"), "search", "search", Permission.READ_CHANNEL))
