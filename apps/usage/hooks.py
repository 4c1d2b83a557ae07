from apps.core.registries import clock_duties, navigation
from apps.usage.actions import settle_calls
from apps.usage.views import CALLS

navigation.append(CALLS.link("work", 50))
clock_duties.append(settle_calls)
