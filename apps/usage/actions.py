from datetime import timedelta
from decimal import Decimal

from django.utils import timezone
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot

from apps.hosts.link import Link, LinkDown
from apps.hosts.models import get_local_host
from apps.runner.meter import CHARACTERS_PER_TOKEN
from apps.runner.protocol import CallEnded, CallRequested, ForgetCalls, GetStatus, Status
from apps.turns.models import Turn
from apps.usage.access import TOKEN_KINDS
from apps.usage.models import ModelCall

PROVIDER = next(provider for provider in get_snapshot().providers if provider.id == "anthropic")


def open_call(turn: Turn, request: CallRequested) -> ModelCall:
    assert turn.account
    return ModelCall.objects.create(
        project_id=turn.project_id,
        key=request.id,
        turn=turn,
        channel_id=turn.channel_id,
        worker_id=turn.worker_id,
        person_id=turn.chain.starter_id,
        account=turn.account,
        scripted=turn.account.scripted,
        model=request.model,
        request_bytes=request.request_bytes,
    )


def complete_call(call: ModelCall, ended: CallEnded) -> None:
    """Safe to repeat. An estimate gives way to the provider's own counts, and never the reverse."""
    if ended.usage is None:
        call.state = ModelCall.State.NOT_SERVED
    else:
        call.state = ModelCall.State.ESTIMATED if ended.estimated else ModelCall.State.EXACT
        try:
            usage = PROVIDER.extract_usage({"model": ended.model, "usage": ended.usage})[1]
        except (ValueError, TypeError):
            call.state, usage = ModelCall.State.ESTIMATED, _guess_usage(call)
        call.model = ended.model.replace("\0", "")[:200]
        _count(call, usage)
    _store(call, replacing=[ModelCall.State.OPEN, ModelCall.State.ESTIMATED])


def settle_calls() -> None:
    """Completes the calls whose turn was no longer listening, and estimates those that the runner has lost."""
    overdue = list(ModelCall.objects.filter(state="open", created_at__lt=timezone.now() - timedelta(seconds=5)))
    try:
        with Link(get_local_host(), timeout=2) as link:
            status = link.ask(GetStatus(), Status)
            ended = {each.id: each for each in status.unrecorded_calls}
            for call in ModelCall.objects.filter(key__in=ended):
                complete_call(call, ended[call.key])
            link.send(ForgetCalls(ids=list(ended)))
    except LinkDown:
        return
    for call in overdue:
        if call.key not in status.open_calls:
            call.state = ModelCall.State.ESTIMATED
            _count(call, _guess_usage(call))
            _store(call, replacing=[ModelCall.State.OPEN])


def _guess_usage(call: ModelCall) -> Usage:
    return Usage(input_tokens=call.request_bytes // CHARACTERS_PER_TOKEN, output_tokens=0)


def _count(call: ModelCall, usage: Usage) -> None:
    total, read, written, output = (int(usage.reported_value(kind)) for kind in TOKEN_KINDS)
    call.input_tokens, call.cache_read_tokens, call.cache_write_tokens = total - read - written, read, written
    call.output_tokens = output
    try:
        call.cost_usd = (
            Decimal(0) if call.scripted else calc_price(usage, call.model, provider_id=PROVIDER.id).total_price
        )
    except (LookupError, ValueError):
        call.cost_usd = None


def _store(call: ModelCall, *, replacing: list[ModelCall.State]) -> None:
    fields = {name: getattr(call, name) for name in ("state", "model", "cost_usd", *TOKEN_KINDS)}
    ModelCall.objects.filter(pk=call.pk, state__in=replacing).update(**fields)
