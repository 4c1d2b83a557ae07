"""What a worker is told. The instructions stay byte for byte the same between turns, and a prompt holds only news."""

import re
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.template import Context, engines

from apps.approvals.models import ToolCall
from apps.chat.models import Message, Trust
from apps.core.text import shorten
from apps.engine.admission import Claim
from apps.runner.protocol import Persona
from apps.turns.models import Delivery, Seat

TOOLS = ("Bash", "Read", "Write", "Edit", "Glob", "Grep")
MAX_EARLIER_MESSAGES = 40
MAX_EARLIER_CHARACTERS = 24_000
MAX_CHARACTERS_EACH = 4_000
OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:message|earlier|untrusted|quote|room|system-reminder)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Prompt:
    text: str
    fresh: bool
    last_seq: int


def render_prompt(name: str, **context: Any) -> str:
    template = engines["django"].engine.get_template(f"prompts/{name}.md")  # type: ignore[attr-defined]
    return template.render(Context(context, autoescape=False, use_l10n=False)).strip()


def defuse(text: str) -> str:
    """Text cannot close its own fence, or open one under another name."""
    return OUR_TAGS.sub("&lt;", text)


def build_persona(claim: Claim) -> Persona:
    turn, worker = claim.turn, claim.turn.worker
    assert turn.account
    if turn.seat.trust == Trust.GUEST:
        instructions = render_prompt("guest", worker=worker)
    else:
        wakeable = None if worker.wakes_anyone else set(worker.can_message.all())
        team = [(each, wakeable is None or each in wakeable) for each in claim.team if each != worker]
        instructions = render_prompt("instructions", worker=worker, team=team, channel=turn.channel)
    model = turn.account.choose_model(worker.model)
    tools = () if turn.seat.trust == Trust.GUEST else TOOLS
    return Persona(runtime="claude", model=model, instructions=instructions, tools=tools)


def needs_fresh_session(seat: Seat) -> bool:
    return seat.session is None or seat.wants_fresh_session or seat.context_tokens > settings.CONTEXT_TOKENS


def build_prompt(claim: Claim) -> Prompt:
    turn, seat = claim.turn, claim.turn.seat
    fresh, last_seq = needs_fresh_session(seat), turn.channel.last_seq
    messages = turn.channel.messages.select_related("person", "worker").defer("html", "worker__soul")
    asked = list(messages.filter(pk__in=[each.message_id for each in claim.deliveries]).order_by("seq"))
    earlier, omitted = _choose_earlier(claim, since=0 if fresh else seat.seen_seq, fresh=fresh)
    text = render_prompt(
        "turn",
        handed_over=fresh and seat.session is not None,
        omitted=omitted,
        earlier=[_describe(message, seat, cut=True) for message in earlier],
        asked=[_describe(message, seat) for message in asked],
        calls=_list_earlier_calls(claim) if turn.attempt > 1 else None,
        resumed=turn.attempt > 1,
    )
    return Prompt(text, fresh, last_seq)


def _choose_earlier(claim: Claim, *, since: int, fresh: bool) -> tuple[list[Message], bool]:
    """What else was said, newest kept first, and whether more was."""
    turn, seat = claim.turn, claim.turn.seat
    # Another person's request gets a turn of its own, on their behalf.
    owed = seat.deliveries.filter(Q(state=Delivery.State.QUEUED) | Q(turn=turn)).values("message")
    said = turn.channel.messages.filter(seq__gt=since, seq__lte=turn.channel.last_seq, deleted_at=None)
    said = said.exclude(kind=Message.Kind.SYSTEM).exclude(pk__in=owed)
    if not fresh:
        said = said.exclude(worker=turn.worker, trust=seat.trust)
    found = list(said.select_related("person", "worker").defer("html").order_by("-seq")[: MAX_EARLIER_MESSAGES + 1])
    kept, room = [], MAX_EARLIER_CHARACTERS
    for message in found[:MAX_EARLIER_MESSAGES]:
        room -= min(len(message.text), MAX_CHARACTERS_EACH)
        if room < 0:
            break
        kept.append(message)
    return kept[::-1], len(kept) < len(found)


def _describe(message: Message, seat: Seat, *, cut: bool = False) -> str:
    length = MAX_CHARACTERS_EACH if cut else len(message.text)
    quoted = message.reply_to if message.reply_to_id and not cut else None
    return render_prompt(
        "message",
        message=message,
        text=defuse(message.text[:length]),
        missing=max(0, len(message.text) - length),
        untrusted=message.trust != Trust.FULL and seat.trust == Trust.FULL,
        quoted=quoted,
        quote=quoted and defuse(shorten(quoted.text, 500)),
    )


def _list_earlier_calls(claim: Claim) -> list[dict[str, Any]]:
    """What this turn's earlier attempts did, and what people decided since."""
    calls = list(claim.turn.tool_calls.exclude(state=ToolCall.State.WITHDRAWN).order_by("-id")[:30])
    return [{"call": call, "summary": defuse(call.summary), "note": defuse(call.note)} for call in reversed(calls)]
