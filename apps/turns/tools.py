"""The team tools for talking in a channel."""

from django.core.exceptions import ValidationError
from pydantic import Field

from apps.chat.access import can_read
from apps.chat.attachments import MAX_FILES, store_files
from apps.chat.models import MAX_MESSAGE_CHARACTERS
from apps.chat.search import search_messages
from apps.core.permissions import Permission
from apps.core.prompts import render_prompt
from apps.turns.routing import plan_route
from apps.turns.sending import is_repeat, is_silence, post_as_worker
from apps.turns.side_channels import report_to_parent
from apps.turns.toolkit import Arguments, Caller, team_tool
from apps.turns.transcript import describe_message, list_conversation, take_newest

MAX_READ_CHARACTERS = 40_000


class Post(Arguments):
    text: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARACTERS)
    files: list[str] = Field([], max_length=MAX_FILES)


class Read(Arguments):
    search: str = ""
    before: int | None = Field(None, ge=1, lt=2**63)
    limit: int = Field(20, ge=1, le=100)


class Report(Arguments):
    text: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARACTERS)


@team_tool(Permission.POST, limit=10, speaks=True)
def post_message(caller: Caller, given: Post) -> str:
    turn = caller.turn
    route = plan_route(caller.actor, turn.channel, given.text)
    if route.unknown:
        raise ValidationError(render_prompt("results/unknown_handles", route=route))
    if is_silence(given.text) or (not given.files and is_repeat(turn, given.text)):
        raise ValidationError(render_prompt("results/repeated"))
    with store_files(turn.channel, [caller.fetch_file(path) for path in given.files]) as attachments, caller.writing():
        message = post_as_worker(turn, given.text, route, attachments=attachments)
        return render_prompt("results/posted", deliveries=message.deliveries.select_related("worker").order_by("id"))


@team_tool(Permission.READ_CHANNEL)
def read_channel(caller: Caller, given: Read) -> str:
    trust = caller.turn.chain.trust
    said = list_conversation(caller.turn.channel, trust)
    said = said.filter(seq__lt=given.before) if given.before else said
    said = search_messages(said, given.search) if given.search else said
    each = max(MAX_READ_CHARACTERS // given.limit, 4000)
    messages, more = take_newest(said, count=given.limit, characters=MAX_READ_CHARACTERS, each=each)
    described = [describe_message(message, trust, length=each) for message in messages]
    return render_prompt("results/messages", messages=described, before=more and messages[0].seq)


@team_tool(Permission.POST, limit=3, offered=lambda channel: channel.parent_id is not None)
def report_back(caller: Caller, given: Report) -> str:
    parent = caller.turn.channel.parent
    if parent is None or not can_read(caller.actor, parent):
        raise ValidationError(render_prompt("results/parent_closed"))
    with caller.writing():
        report_to_parent(caller.turn.channel, caller.turn.worker, given.text)
    return render_prompt("results/reported")
