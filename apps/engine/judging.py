"""Answers a turn's requests to act, from the policy or from a person."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_noop

from apps.approvals.filing import file_call, list_chain_grants
from apps.approvals.models import NETWORK, ToolCall
from apps.chat.models import Trust
from apps.core.permissions import Actor
from apps.core.prompts import render_prompt
from apps.engine.leases import fenced
from apps.hosts.addresses import list_covering, locate_url, name_address
from apps.hosts.link import Link
from apps.hosts.models import is_listed
from apps.policy import Judgement, Policy, Verdict
from apps.runner.outbound import is_plainly_private
from apps.runner.protocol import (
    Answer,
    HostRequested,
    PathResolved,
    Question,
    ResolvePath,
    TeamToolCalled,
    ToolRequested,
)
from apps.turns.models import Turn
from apps.workers.models import AllowedHost, Worker
from apps.workers.rules import NOT_GIVEN, build_policy

TEAM_TOOL = Judgement(Verdict.ALLOW, gettext_noop("A team tool needs no approval."), {})
KNOWN_HOST = Judgement(Verdict.ALLOW, gettext_noop("This host has been allowed."), {})
UNKNOWN_HOST = Judgement(
    Verdict.ASK, gettext_noop("This project has not allowed this host. Data can leave this way."), {}
)
PRIVATE_HOST = Judgement(
    Verdict.DENY, gettext_noop("This is a private address. A site admin can list it under Site, Private addresses."), {}
)
Outcome = tuple[ToolCall, Answer | None]


class Judge:
    """An outcome has no answer yet if a person was asked. Rules are read anew for each request."""

    def __init__(self, turn: Turn, workspace: str, mask: Callable[[Any], Any]) -> None:
        self.turn, self.workspace, self.mask = turn, workspace, mask
        # The runner's questions that wait for a person, by tool call.
        self.waiting: dict[int, Question] = {}
        self._asked_at = 0.0
        # Fetching a page that was allowed raises no second question about its host.
        self._fetched: set[str] = set()

    @property
    def is_out_of_patience(self) -> bool:
        return bool(self.waiting) and time.monotonic() - self._asked_at > settings.APPROVAL_LIVE_SECONDS

    def judge_tool(self, actor: Actor, request: ToolRequested) -> Outcome:
        tool, arguments, worker = request.tool, request.input, self._load_worker()
        if self.turn.chain.trust != Trust.FULL or not worker.has_tool(tool):
            return self._file(actor, request, tool, arguments, NOT_GIVEN)
        with self._open_policy(actor, worker, fetching=_locate_fetch(tool, arguments)) as policy:
            judgement = policy.judge(tool, arguments)
            widenings = policy.suggest_rules(tool, arguments) if judgement.verdict == Verdict.ASK else []
        return self._file(actor, request, tool, arguments, judgement, widenings)

    def judge_host(self, actor: Actor, request: HostRequested) -> Outcome:
        """A worker's WebFetch rules hold for every connection, whichever program makes it."""
        host, port = request.host, request.port
        address = name_address(host, port)
        with self._open_policy(actor, self._load_worker(), fetching=(host, port)) as policy:
            fetch = {"url": f"https://{address}/"}
            # Where no rule could allow it, neither could the project's list.
            judgement, can_be_listed = policy.judge("WebFetch", fetch), bool(policy.suggest_rules("WebFetch", fetch))
        if self.turn.chain.trust != Trust.FULL:
            judgement = NOT_GIVEN
        elif is_plainly_private(host) and not is_listed(host, port):
            judgement = PRIVATE_HOST
        elif judgement.verdict == Verdict.ASK:
            judgement = KNOWN_HOST if address in self._fetched else UNKNOWN_HOST
        return self._file(actor, request, NETWORK, {"address": address}, judgement, [address] if can_be_listed else [])

    def record_team_call(self, actor: Actor, called: TeamToolCalled, *, offered: bool) -> ToolCall:
        return self._file(actor, called, called.tool, called.input, TEAM_TOOL if offered else NOT_GIVEN)[0]

    def find_reading_obstacle(self, actor: Actor, path: str) -> str:
        """Attaching a file must not get round a rule against reading it."""
        with self._open_policy(actor, self._load_worker()) as policy:
            judgement = policy.judge("Read", {"file_path": path})
        return "" if judgement.verdict == Verdict.ALLOW else judgement.reason

    def collect_decisions(self) -> list[Outcome]:
        decided = self.turn.tool_calls.filter(pk__in=self.waiting).exclude(state=ToolCall.State.PENDING)
        if not self.waiting or not decided.exists():
            return []
        with fenced(self.turn):
            calls = list(decided)
            decided.update(delivered=True)
        return [(call, self._answer(self.waiting.pop(call.pk), call)) for call in calls]

    def _load_worker(self) -> Worker:
        return Worker.objects.defer("soul").get(pk=self.turn.worker_id)

    @contextmanager
    def _open_policy(
        self, actor: Actor, worker: Worker, *, fetching: tuple[str, int] | None = None
    ) -> Iterator[Policy]:
        grants = list(list_chain_grants(self.turn).values_list("tool", "widenings"))
        rules = [rule for tool, widenings in grants if tool != NETWORK for rule in widenings]
        if fetching and re.fullmatch(r"[a-z0-9_.-]*[a-z0-9]", fetching[0]):  # No rule can name any other.
            covering = list_covering(*fetching)
            if (NETWORK, covering[:1]) in grants or AllowedHost.objects.filter(address__in=covering).exists():
                rules.append(f"WebFetch(domain:{fetching[0]})")
        with ExitStack() as stack:
            account = self.turn.account
            assert account
            connect = cache(lambda: stack.enter_context(Link(account.host)))

            @cache
            def resolve(path: str) -> str:
                return connect().ask(ResolvePath(seat=self.turn.seat.key, path=path), PathResolved).path

            yield build_policy(worker, actor.project, also_allow=rules, workspace=self.workspace, resolve=resolve)

    def _file(
        self,
        actor: Actor,
        question: Question,
        tool: str,
        arguments: dict[str, Any],
        judgement: Judgement,
        widenings: list[str] | None = None,
    ) -> Outcome:
        with fenced(self.turn):
            call = file_call(actor, self.turn, tool, arguments, judgement, widenings or [], mask=self.mask)
        if call.state != ToolCall.State.PENDING:
            return call, self._answer(question, call)
        self.waiting[call.pk], self._asked_at = question, time.monotonic()
        return call, None

    def _answer(self, question: Question, call: ToolCall) -> Answer:
        if call.state != ToolCall.State.ALLOWED:
            return Answer(id=question.id, allow=False, text=render_prompt("denied", call=call))
        if place := _locate_fetch(call.tool, call.input):
            self._fetched.add(name_address(*place))
        listed = isinstance(question, HostRequested) and is_listed(question.host, question.port)
        return Answer(id=question.id, allow=True, may_be_private=listed)


def _locate_fetch(tool: str, arguments: dict[str, Any]) -> tuple[str, int] | None:
    with suppress(ValueError):
        if tool == "WebFetch" and isinstance(url := arguments.get("url"), str):
            return locate_url(url)
    return None
