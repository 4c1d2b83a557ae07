from apps.approvals.actions import expire_calls, withdraw_calls
from apps.approvals.views import APPROVALS
from apps.core.registries import clock_duties, navigation, on
from apps.turns.queueing import TurnEnded

navigation.append(APPROVALS.link("work", 30))
on(TurnEnded)(withdraw_calls)
clock_duties.append(expire_calls)
