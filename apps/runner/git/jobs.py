"""The protocol's repository jobs, and what they report."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field

# Never an option, a range or a revision expression.
Name = Annotated[str, Field(pattern=r"^[^\s~^:?*\[\\\x00-\x1f-][^\s~^:?*\[\\\x00-\x1f]*$", max_length=250)]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]


class Source(BaseModel):
    """`location` is a local path, or an https or ssh address."""

    location: str
    token: str = Field(default="", repr=False)
    ssh_key: str = Field(default="", repr=False)
    may_be_private: bool = False


class Place(BaseModel):
    """One seat's checkout. In its channel's repository, its branch X is `handle`/X."""

    project: int
    channel: int
    seat: UUID
    handle: Name
    base: Name


class Fetch(BaseModel):
    job: Literal["fetch"] = "fetch"
    project: int
    source: Source
    # Empty means the source's default branch.
    base: Name | Literal[""]


class Prepare(BaseModel):
    """Makes the checkout if there is none. It moves to `branch` then, once its work is merged, or if `moves` is set."""

    job: Literal["prepare"] = "prepare"
    place: Place
    branch: Name
    moves: bool
    # Where a new checkout starts, if not at the base.
    start: Commit | Literal[""] = ""
    author: tuple[str, str]
    committer: tuple[str, str]
    files: dict[str, str] = Field(repr=False)


class Move(BaseModel):
    """Starts `branch` from a teammate's branch or the origin's, or with no `start`, merges the base."""

    job: Literal["move"] = "move"
    place: Place
    start: Name | None = None
    branch: Name | None = None
    # If the seat has `branch` already, it goes back to it.
    resumes: bool = False


class Publish(BaseModel):
    job: Literal["publish"] = "publish"
    place: Place


class Inspect(BaseModel):
    job: Literal["inspect"] = "inspect"
    place: Place
    # As the worker named it. It is only compared, and never reaches git.
    branch: str


class Export(BaseModel):
    job: Literal["export"] = "export"
    place: Place
    commit: Commit


class Push(BaseModel):
    """It replaces only `expected`, the commit that we pushed there before, if any."""

    job: Literal["push"] = "push"
    place: Place
    source: Source
    commit: Commit
    target: Name
    expected: Commit | Literal[""]


class Survey(BaseModel):
    job: Literal["survey"] = "survey"
    place: Place


class Hold(BaseModel):
    """Moves untracked files to the holding folder, or with `back`, returns them."""

    job: Literal["hold"] = "hold"
    place: Place
    paths: list[str]
    back: bool = False


class Reclaim(BaseModel):
    """`merged` lists commits that reached the base in another form, as by a squash."""

    job: Literal["reclaim"] = "reclaim"
    place: Place
    merged: list[Commit]


class Remove(BaseModel):
    job: Literal["remove"] = "remove"
    project: int


class Tip(BaseModel):
    branch: str
    commit: str
    ahead: int


class Report(BaseModel):
    """Each job fills what it finds out."""

    problem: str = ""
    branch: str = ""
    text: str = ""
    is_new: bool = False
    # The checkout could not move, and `text` tells its worker why.
    has_stayed: bool = False
    # Of "lfs" and "submodules".
    features: list[str] = []
    tips: list[Tip] | None = None
    # Each as its id, author, committer, time and subject.
    commits: list[list[str]] = []
    # Each commit's message and changes, which is what a push carries.
    history: str = ""
    uncommitted: str = ""
    conflicts: list[str] = []
    size: int = 0
    junk: list[str] = []
    held: list[str] = []
    patch: bytes = b""

    model_config = {"ser_json_bytes": "base64", "val_json_bytes": "base64"}


Job = Annotated[
    Fetch | Prepare | Move | Publish | Inspect | Export | Push | Survey | Hold | Reclaim | Remove,
    Field(discriminator="job"),
]
