"""Shows a turn's progress to open pages. None of it is stored."""

import time

from apps.changes.environment import Environment
from apps.chat.events import announce
from apps.turns.models import Turn

# A page that opens or reconnects mid-turn has missed the start, so now and then all of it is sent again.
RESEND_SECONDS = 2
MAX_CHARACTERS = 100_000


class Draft:
    def __init__(self, turn: Turn, environment: Environment) -> None:
        self.turn, self.environment = turn, environment
        self.text, self.activity = "", ("thinking", "")
        self._unsent, self._restart, self._resent_at = "", False, time.monotonic()

    def write(self, text: str, *, restart: bool) -> None:
        if restart:
            self.text, self._restart = "", True
        if len(self.text) < MAX_CHARACTERS:
            self.text += text
            self._unsent += text
        self.show("writing")

    def show(self, activity: str, subject: str = "") -> None:
        if self.activity != (activity, subject):
            self.activity, self._restart = (activity, subject), True

    def flush(self) -> None:
        now = time.monotonic()
        secretive = bool(self.environment.secrets and self._unsent)  # A secret could straddle two pieces.
        if self._restart or secretive or now - self._resent_at > RESEND_SECONDS:
            text, (activity, subject) = self.environment.mask_unfinished(self.text), self.activity
            announce(self.turn.channel, "draft", turn=self.turn.pk, text=text, activity=activity, subject=subject)
            self._resent_at = now
        elif self._unsent:
            announce(self.turn.channel, "delta", turn=self.turn.pk, text=self._unsent)
        self._unsent, self._restart = "", False
