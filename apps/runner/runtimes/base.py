"""What the runner needs of a CLI."""

from abc import ABC, abstractmethod
from uuid import UUID

from apps.runner.protocol import Persona, TurnEnded
from apps.runner.sandbox import Sandbox
from apps.runner.turn import Turn


class Runtime(ABC):
    """One CLI process, which serves one CLI session for as many turns as it stays warm."""

    def __init__(self, sandbox: Sandbox, persona: Persona, session: UUID | None) -> None:
        self.sandbox, self.persona, self.session = sandbox, persona, session

    @abstractmethod
    async def start(self, token: str) -> None:
        """Starts the CLI in the sandbox, resuming `session` if there is one. `token` stands in for the API key."""

    @abstractmethod
    async def run(self, turn: Turn) -> TurnEnded:
        """Sends the prompt and reports to `turn` until the CLI is done. Raises `EOFError` if the CLI goes away."""

    @abstractmethod
    def interrupt(self) -> None:
        """Asks the CLI to make `run` return soon."""
