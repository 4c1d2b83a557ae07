from apps.accounts.views import ACCOUNTS
from apps.core.registries import navigation

navigation.append(ACCOUNTS.link("site", 30))
