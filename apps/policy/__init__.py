"""The one pure decision: may this tool call run?"""

from apps.policy.calls import Policy
from apps.policy.rules import Rule, RuleError, parse_rules
from apps.policy.verdicts import Autonomy, Judgement, Verdict

__all__ = ["Autonomy", "Judgement", "Policy", "Rule", "RuleError", "Verdict", "parse_rules"]
