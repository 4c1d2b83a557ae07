"""What the server and a runner say to each other: one JSON object per line.

The sender of an operation picks its `ref`, and every event it causes carries that `ref`,
so one connection can carry many turns.
"""

from enum import StrEnum
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from apps.runner.git.jobs import Job, Report

MAX_FILE_BYTES = 25 * 2**20
MAX_FRAME_BYTES = 48 * 2**20
# Where a sandbox sees what `GiveFile` sent.
GIVEN_FILES = "/given/files"
MAX_NESTING = 40


def clean_json(value: Any, depth: int = 0) -> Any:
    """What a CLI sent, fit for a frame. JavaScript's strings can hold half a surrogate pair, which UTF-8 cannot."""
    if depth > MAX_NESTING:
        raise ValueError("It is nested too deeply.")
    match value:
        case str():
            return value.encode(errors="replace").decode()
        case list():
            return [clean_json(item, depth + 1) for item in value]
        case dict():
            return {clean_json(key): clean_json(item, depth + 1) for key, item in value.items()}
    return value


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Frame(Value):
    ref: str = ""

    def encode(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Failure(StrEnum):
    NO_SANDBOX = "no_sandbox"
    BAD_KEY = "bad_key"
    UNREACHABLE = "unreachable"
    RATE_LIMITED = "rate_limited"
    PROVIDER_ERROR = "provider_error"
    CALL_REFUSED = "call_refused"
    SESSION_MISSING = "session_missing"
    CLI_DIED = "cli_died"
    CLI_ERROR = "cli_error"
    HOST_ERROR = "host_error"
    # For these, the detail is the cap.
    MEMORY = "memory"
    PROCESSES = "processes"
    TEMPORARY_SPACE = "temporary_space"


class Problem(Value):
    failure: Failure
    detail: str = ""


class Endpoint(Value):
    """Where the gateway sends model calls. None of it enters the sandbox."""

    base_url: str = ""
    api_key: str = Field(default="", repr=False)
    scripted: bool = False


class McpEndpoint(Value):
    name: str
    url: str
    header: str
    secret: str = Field(repr=False)
    may_be_private: bool


class TeamTool(Value):
    name: str
    description: str
    # A JSON schema.
    arguments: dict[str, Any]


class Forward(Value):
    """A TCP service that appears on a loopback port in the sandbox."""

    name: str
    inner_port: int
    addresses: tuple[str, ...]
    port: int


class Surroundings(Value):
    # The project and the channel.
    repository: tuple[int, int] | None = None
    subfolder: str = ""
    variables: dict[str, str] = Field(default={}, repr=False)
    forwards: tuple[Forward, ...] = ()


class Persona(Value):
    """All that a CLI process is started with. A change restarts it and resumes its session."""

    runtime: Literal["claude", "shell"]
    surroundings: Surroundings = Surroundings()
    model: str
    instructions: str
    tools: tuple[str, ...]
    team_tools: tuple[TeamTool, ...] = ()
    mcp_servers: tuple[McpEndpoint, ...] = ()
    # Introduces the repository's CLAUDE.md and AGENTS.md. Without it they are left out.
    notes_preface: str = ""


# Operations: server to runner.


class StartTurn(Frame):
    op: Literal["start_turn"] = "start_turn"
    seat: UUID
    turn: int
    attempt: int
    persona: Persona
    endpoint: Endpoint
    session: UUID | None
    prompt: str
    may_run_unisolated: bool = False


class StopTurn(Frame):
    op: Literal["stop_turn"] = "stop_turn"


class Answer(Frame):
    """Settles the `Question` with this id."""

    op: Literal["answer"] = "answer"
    id: UUID
    allow: bool
    text: str = ""
    # For a host: a site admin has listed it.
    may_be_private: bool = False


class GetStatus(Frame):
    op: Literal["get_status"] = "get_status"


class GetReadiness(Frame):
    op: Literal["get_readiness"] = "get_readiness"
    seat: UUID


class ForgetCalls(Frame):
    """These model calls are on record, so the runner may drop them."""

    op: Literal["forget_calls"] = "forget_calls"
    ids: list[UUID]


class CheckEndpoint(Frame):
    op: Literal["check_endpoint"] = "check_endpoint"
    endpoint: Endpoint
    model: str


class ResolvePath(Frame):
    op: Literal["resolve_path"] = "resolve_path"
    seat: UUID
    path: str


class GiveFile(Frame):
    op: Literal["give_file"] = "give_file"
    seat: UUID
    name: str
    content: bytes = Field(repr=False)


class TakeFile(Frame):
    op: Literal["take_file"] = "take_file"
    seat: UUID
    path: str


class RunJob(Frame):
    op: Literal["run_job"] = "run_job"
    job: Job
    may_run_unisolated: bool = False


class RemoveSeats(Frame):
    op: Literal["remove_seats"] = "remove_seats"
    seats: list[UUID]


# Events: runner to server.


class PromptAccepted(Frame):
    """The model has begun to answer, so this CLI session holds the prompt and can be resumed."""

    event: Literal["prompt_accepted"] = "prompt_accepted"
    session: UUID


class TextWritten(Frame):
    event: Literal["text_written"] = "text_written"
    text: str
    restart: bool = False


class CallRetried(Frame):
    event: Literal["call_retried"] = "call_retried"


class Question(Frame):
    """An event that holds something up until its `Answer` arrives."""

    id: UUID


class ToolRequested(Question):
    event: Literal["tool_requested"] = "tool_requested"
    tool: str
    input: dict[str, Any]


class HostRequested(Question):
    """The answer holds for the rest of the turn."""

    event: Literal["host_requested"] = "host_requested"
    host: str
    port: int


class ServerFailed(Frame):
    event: Literal["server_failed"] = "server_failed"
    server: str
    detail: str


class TeamToolCalled(Question):
    """The answer's text is the tool's result, and `allow` says whether it succeeded."""

    event: Literal["team_tool_called"] = "team_tool_called"
    tool: str
    input: dict[str, Any]


class CallRequested(Question):
    event: Literal["call_requested"] = "call_requested"
    model: str
    request_bytes: int


class CallEnded(Frame):
    """`usage` is in the provider's own format. None means that nothing was served."""

    event: Literal["call_ended"] = "call_ended"
    id: UUID
    model: str
    usage: dict[str, Any] | None
    estimated: bool = False


class TurnEnded(Frame):
    event: Literal["turn_ended"] = "turn_ended"
    reply: str = ""
    problem: Problem | None = None
    stopped: bool = False


class Readiness(Frame):
    event: Literal["readiness"] = "readiness"
    disk_is_low: bool
    # Where the seat's CLI will see its workspace.
    workspace: str


class Status(Frame):
    event: Literal["status"] = "status"
    sandbox_problem: str
    disk_is_low: bool
    warm_seats: int
    open_calls: list[UUID]
    unrecorded_calls: list[CallEnded]


class PathResolved(Frame):
    event: Literal["path_resolved"] = "path_resolved"
    path: str


class FileTaken(Frame):
    event: Literal["file_taken"] = "file_taken"
    content: bytes = Field(default=b"", repr=False)
    problem: str = ""


class JobDone(Frame):
    event: Literal["job_done"] = "job_done"
    report: Report


class Done(Frame):
    event: Literal["done"] = "done"
    problem: Problem | None = None


Operation = (
    StartTurn
    | StopTurn
    | Answer
    | GetStatus
    | GetReadiness
    | RunJob
    | ForgetCalls
    | CheckEndpoint
    | ResolvePath
    | GiveFile
    | TakeFile
    | RemoveSeats
)
Event = (
    PromptAccepted
    | TextWritten
    | CallRetried
    | ToolRequested
    | TeamToolCalled
    | HostRequested
    | ServerFailed
    | Readiness
    | JobDone
    | FileTaken
    | CallRequested
    | CallEnded
    | TurnEnded
    | Status
    | PathResolved
    | Done
)
OPERATIONS: TypeAdapter[Operation] = TypeAdapter(Annotated[Operation, Field(discriminator="op")])
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="event")])
