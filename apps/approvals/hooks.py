from apps.approvals.actions import withdraw_calls
from apps.approvals.views import APPROVALS
from apps.core.registries import navigation, on
from apps.turns.queueing import TurnEnded

navigation.append(APPROVALS.link("work", 30))
on(TurnEnded)(withdraw_calls)
