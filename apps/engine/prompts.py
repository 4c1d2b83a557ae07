"""What a worker is told. The instructions stay byte for byte the same between turns, and a prompt holds only news."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Q

from apps.approvals.models import ToolCall
from apps.board.models import OPEN, Task
from apps.changes.workshop import Workshop
from apps.chat.models import Attachment, Message, Trust
from apps.core.prompts import defuse, render_prompt
from apps.engine.admission import Claim
from apps.engine.team_tools import describe_tool, list_offered
from apps.runner.protocol import GIVEN_FILES, Persona
from apps.turns.models import Delivery, Seat
from apps.turns.transcript import describe_message, list_attachments, list_conversation, take_newest

EARLIER = {"count": 40, "characters": 24_000, "each": 4_000}
MAX_EARLIER_FILE_BYTES = 100 * 2**20


@dataclass(frozen=True)
class Prompt:
    text: str
    fresh: bool
    last_seq: int
    attachments: list[Attachment]


def build_persona(claim: Claim, workshop: Workshop) -> Persona:
    turn, worker = claim.turn, claim.turn.worker
    assert turn.account
    model = turn.account.choose_model(worker.model)
    if turn.seat.trust == Trust.GUEST:
        return Persona(runtime="claude", model=model, instructions=render_prompt("guest", worker=worker), tools=())
    surroundings = workshop.describe_surroundings()
    wakeable = None if worker.wakes_anyone else set(worker.can_message.all())
    instructions = render_prompt(
        "instructions",
        worker=worker,
        team=[(each, wakeable is None or each in wakeable) for each in claim.team if each != worker],
        channel=turn.channel,
        repository=workshop.repository,
        forwards=surroundings.forwards,
        has_guests=turn.channel.participants.filter(as_guest=True).exists(),
    )
    return Persona(
        runtime="claude",
        model=model,
        instructions=instructions,
        surroundings=surroundings,
        tools=worker.tools,
        team_tools=tuple(map(describe_tool, list_offered(claim.actor, turn))),
        mcp_servers=tuple(server.build_endpoint() for server in worker.mcp_servers.order_by("slug")),
        notes_preface=render_prompt("notes"),
    )


def _needs_fresh_session(seat: Seat) -> bool:
    asked_for = seat.fresh_after_seq > seat.seen_seq
    return seat.session is None or asked_for or seat.context_tokens > settings.CONTEXT_TOKENS


def build_prompt(claim: Claim) -> Prompt:
    turn, seat = claim.turn, claim.turn.seat
    fresh, full = _needs_fresh_session(seat), seat.trust == Trust.FULL
    messages = Message.objects.select_related("person", "worker").defer("html", "worker__soul")
    asked = list(messages.filter(pk__in=[each.message_id for each in claim.deliveries]).order_by("seq"))
    earlier, omitted = _choose_earlier(claim, fresh=fresh)
    with_files = _choose_with_files(earlier) if full else []
    quoted = [each.reply_to for each in asked if each.reply_to and each.reply_to.channel_id != each.channel_id]
    tasks = Task.objects.filter(channel=turn.channel, worker=turn.worker, status__in=OPEN).order_by("number")[:20]
    text = render_prompt(
        "turn",
        handed_over=fresh and seat.session is not None,
        tasks=[defuse(str(task)) for task in tasks] if fresh and full and seat.session else [],
        omitted=omitted,
        has_tools=full,
        earlier=[
            describe_message(each, seat.trust, length=EARLIER["each"], files=GIVEN_FILES if each in with_files else "")
            for each in earlier
        ],
        asked=[describe_message(each, seat.trust, files=GIVEN_FILES if full else "") for each in asked],
        resumed=turn.attempt > 1,
        calls=_list_earlier_calls(claim) if turn.attempt > 1 else [],
    )
    return Prompt(text, fresh, turn.channel.last_seq, list_attachments(*with_files, *asked, *quoted) if full else [])


def _choose_earlier(claim: Claim, *, fresh: bool) -> tuple[list[Message], bool]:
    """What else was said since the seat's last turn, and whether some of it is left out."""
    turn, seat = claim.turn, claim.turn.seat
    # Another person's request gets a turn of its own, on their behalf.
    owed = seat.deliveries.filter(Q(state=Delivery.State.QUEUED) | Q(turn=turn)).values("message")
    said = list_conversation(turn.channel, seat.trust).filter(seq__lte=turn.channel.last_seq).exclude(pk__in=owed)
    if not fresh:
        said = said.filter(seq__gt=seat.seen_seq).exclude(worker=turn.worker, trust=seat.trust)
    return take_newest(said, **EARLIER)


def _choose_with_files(earlier: list[Message]) -> list[Message]:
    chosen, room = [], MAX_EARLIER_FILE_BYTES
    for message in reversed(earlier):
        room -= sum(attachment.size for attachment in list_attachments(message))
        if room >= 0:
            chosen.append(message)
    return chosen


def _list_earlier_calls(claim: Claim) -> list[dict[str, Any]]:
    """What this turn's earlier attempts did, and what people decided since."""
    calls = list(claim.turn.tool_calls.exclude(state=ToolCall.State.WITHDRAWN).order_by("-id")[:30])
    return [{"call": call, "summary": defuse(call.summary), "note": defuse(call.note)} for call in reversed(calls)]
