"""A host's own configuration. Nothing sent over a link can change it."""

from pathlib import Path
from uuid import UUID

from pydantic import BaseModel, NonNegativeInt, PositiveInt


class SeatFolders:
    """A seat's folders on the host. The worker can write to `workspace` and `home`, and only read `given`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.workspace = root / "workspace"
        self.home = root / "home"
        self.given = root / "given"
        # What clean-up has taken out of the workspace.
        self.holding = root / "holding"

    def create(self) -> None:
        for folder in (self.workspace, self.home, self.given, self.holding):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


class HostConfig(BaseModel):
    socket: Path
    seats: Path
    programs: Path
    # Masked in every sandbox, in case one lies under a system folder.
    hidden: list[Path] = []
    # Folders that every sandbox sees, read-only and at the same path.
    toolchains: list[Path] = []
    warm_seats: int = 16
    warm_seconds: float = 600
    # Caps on each sandbox.
    memory_mb: PositiveInt = 4096
    processes: PositiveInt = 512
    temporary_mb: PositiveInt = 2048
    # With less than this free, turns wait.
    free_disk_mb: NonNegativeInt = 1024

    def folders(self, seat: UUID) -> SeatFolders:
        return SeatFolders(self.seats / str(seat))

    def repository(self, project: int) -> Path:
        return self.seats.parent / "repositories" / str(project)

    def origin(self, project: int) -> Path:
        return self.repository(project) / "origin.git"

    def team(self, project: int, channel: int) -> Path:
        return self.repository(project) / f"team-{channel}.git"

    def list_program_folders(self) -> list[str]:
        """What the toolchains add to PATH."""
        return [str(each / "bin" if (each / "bin").is_dir() else each) for each in self.toolchains]
