from apps.core.registries import navigation
from apps.people.views import PEOPLE

navigation.append(PEOPLE.link("site", 20))
