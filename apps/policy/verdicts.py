"""What the policy answers, and the sentences that say why."""

from dataclasses import dataclass
from enum import StrEnum

from django.utils.translation import gettext, gettext_noop

MAX_BLANK = 120

ALLOWED_BY_RULE = gettext_noop("“%(part)s” is allowed by the rule %(rule)s.")
ASKED_BY_RULE = gettext_noop("“%(part)s” needs approval under the rule %(rule)s.")
DENIED_BY_RULE = gettext_noop("“%(part)s” is denied by the rule %(rule)s.")
READS_INSIDE = gettext_noop("“%(part)s” only reads inside the checkout.")
EVERYDAY_WORK = gettext_noop("“%(part)s” is everyday work inside the checkout.")
FULL_AUTONOMY = gettext_noop("“%(part)s” is allowed at Full autonomy.")
NO_RULE = gettext_noop("No rule allows “%(part)s”.")
NO_RULE_TO_EDIT = gettext_noop("No rule allows changing “%(part)s”.")
OUTSIDE = gettext_noop("“%(part)s” reaches outside the checkout.")
PROTECTED = gettext_noop("“%(part)s” touches the settings of git or Claude Code.")
DELETING_ASKS = gettext_noop("“%(part)s” deletes files.")
DELETING_DENIED = gettext_noop("“%(part)s” deletes files, which Auto autonomy does not allow.")
SYSTEM_DENIED = gettext_noop("“%(part)s” changes the system or acts as root, which Auto autonomy does not allow.")
WRECKING = gettext_noop("“%(part)s” could wreck the machine and is never allowed.")
UNCLEAR = gettext_noop("What “%(part)s” would do cannot be told from its text.")
UNCLEAR_DENIED = gettext_noop(
    "“%(part)s” cannot be checked against the rule %(rule)s, so write it plainly, naming each command and file."
)
TOO_LONG = gettext_noop("“%(part)s” is too long or too deeply nested to check, so split it into plainer commands.")


class Verdict(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Autonomy(StrEnum):
    MANUAL = "manual"
    AUTO = "auto"
    FULL = "full"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    phrase: str
    blanks: dict[str, str]

    @property
    def reason(self) -> str:
        return gettext(self.phrase) % self.blanks


@dataclass(frozen=True)
class Finding:
    """The judgement of one part of a call."""

    verdict: Verdict
    phrase: str
    part: str
    rule: str = ""
    # The allow rule that would settle a question.
    cure: str = ""

    @property
    def weight(self) -> tuple[int, bool, bool]:
        return list(Verdict).index(self.verdict), self.phrase != UNCLEAR_DENIED, self.phrase != READS_INSIDE

    def to_judgement(self) -> Judgement:
        blanks = {"part": self.part, "rule": self.rule} if self.rule else {"part": self.part}
        return Judgement(self.verdict, self.phrase, {name: _shorten(text) for name, text in blanks.items()})


def _shorten(text: str) -> str:
    """Also drops what PostgreSQL cannot store and what could disguise the text on a card."""
    short = text if len(text) <= MAX_BLANK else text[: MAX_BLANK - 1] + "…"
    return "".join(each if each.isprintable() else " " if each.isspace() else "…" for each in short)
