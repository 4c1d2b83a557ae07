"""Saves how a turn ended: one reply, or one notice that says what to do."""

from django.utils.translation import gettext_noop

from apps.chat.events import post_notice
from apps.core.text import make_storable, shorten
from apps.engine.admission import Claim
from apps.engine.leases import fenced
from apps.runner.protocol import Failure, Problem
from apps.turns import queueing
from apps.turns.models import Delivery, Seat, Turn
from apps.turns.routing import plan_route
from apps.turns.sending import is_repeat, is_silence, post_as_worker

NOTHING_TO_ADD = gettext_noop("%(worker)s read this and had nothing to add.")
NO_REPLY = gettext_noop("%(worker)s finished without writing a reply.")
SESSION_LOST = gettext_noop("%(worker)s's earlier session is gone, so it starts a new one from the channel's history.")
OUR_FAULT = gettext_noop("%(worker)s's turn failed because of a fault in AgentRoom. The server's log has the details.")
OUT_OF_TIME = gettext_noop(
    "%(worker)s was ended at its time limit of %(minutes)s minutes. Its files are kept, and Retry carries on."
)
NO_CHECKOUT = gettext_noop("%(worker)s's checkout could not be prepared: %(detail)s")
NOT_FETCHED = gettext_noop("The repository could not be fetched, so %(worker)s works from what we had: %(detail)s")
SET_UP_FAILED = gettext_noop("The set-up command failed in %(worker)s's checkout. It goes on without. The log ends:")
SERVER_FAILED = gettext_noop("%(worker)s cannot use the MCP server %(server)s. %(detail)s")
NOTICES = {
    Failure.NO_SANDBOX: gettext_noop(
        "%(worker)s cannot run, because no sandbox can start on its host (%(detail)s). A site admin can allow user "
        "namespaces there, or mark the host as not isolated under Site, Hosts. Such a host serves members only."
    ),
    Failure.BAD_KEY: gettext_noop(
        "%(worker)s could not answer: the provider refused the API key of the account %(account)s (%(detail)s). "
        "A site admin can replace it under Site, Model accounts."
    ),
    Failure.UNREACHABLE: gettext_noop(
        "%(worker)s could not reach its model provider (%(detail)s). "
        "Check the network, and the base URL of the account %(account)s."
    ),
    Failure.RATE_LIMITED: gettext_noop(
        "%(worker)s could not answer: the account %(account)s is at its rate limit (%(detail)s). Retry in a while."
    ),
    Failure.PROVIDER_ERROR: gettext_noop("%(worker)s could not answer: the provider sent an error (%(detail)s)."),
    Failure.CALL_REFUSED: gettext_noop("%(worker)s's model call was refused: %(detail)s"),
    Failure.HOST_ERROR: gettext_noop("%(worker)s's host could not prepare the turn (%(detail)s)."),
    Failure.MEMORY: gettext_noop(
        "%(worker)s was ended at its sandbox's memory limit of %(detail)s MB (AGENTROOM_SANDBOX_MEMORY_MB)."
    ),
    Failure.PROCESSES: gettext_noop(
        "%(worker)s was ended at its sandbox's limit of %(detail)s processes (AGENTROOM_SANDBOX_PROCESSES)."
    ),
    Failure.TEMPORARY_SPACE: gettext_noop(
        "%(worker)s was ended at its sandbox's limit of %(detail)s MB of temporary space "
        "(AGENTROOM_SANDBOX_TEMPORARY_MB)."
    ),
    Failure.CLI_DIED: gettext_noop("%(worker)s's CLI ended unexpectedly (%(detail)s)."),
    Failure.CLI_ERROR: gettext_noop("%(worker)s's CLI reported an error (%(detail)s)."),
}


def save_reply(claim: Claim, text: str, *, has_spoken: bool) -> None:
    """`has_spoken` says that the worker has posted in this turn already."""
    turn, text = claim.turn, make_storable(text).strip()
    direct = any(each.direct for each in claim.deliveries)
    silent = is_silence(text) or ((has_spoken or not direct) and is_repeat(turn, text))
    route = None if silent else plan_route(claim.actor, turn.channel, text)
    with fenced(turn):
        if route:
            reply = post_as_worker(turn, text, route)
            queueing.end_turn(turn, Turn.State.DONE, Delivery.State.ANSWERED, outcome=reply)
        elif has_spoken:
            queueing.end_turn(turn, Turn.State.DONE, Delivery.State.ANSWERED)
        elif not text:
            queueing.fail_turn(turn, NO_REPLY)
        else:
            notice = (
                post_notice(turn.channel, NOTHING_TO_ADD, members_only=False, worker=turn.worker) if direct else None
            )
            reason = Delivery.Reason.NOTHING_TO_ADD
            queueing.end_turn(turn, Turn.State.DONE, Delivery.State.ANSWERED, reason=reason, outcome=notice)


def save_problem(turn: Turn, problem: Problem) -> None:
    with fenced(turn):
        if problem.failure == Failure.SESSION_MISSING:
            Seat.objects.filter(pk=turn.seat_id).update(session=None)
            post_notice(turn.channel, SESSION_LOST, worker=turn.worker)
            queueing.requeue_turn(turn, crashed=True, reason="")
        else:
            detail = shorten(make_storable(problem.detail), 300) or "no output"
            queueing.fail_turn(turn, NOTICES[problem.failure], detail=detail, account=turn.account)
