"""Answers a turn's tool requests, from the policy or from a person."""

import time
from uuid import UUID

from django.conf import settings

from apps.approvals.actions import file_call
from apps.approvals.models import ToolCall
from apps.approvals.policy import Policy, Verdict
from apps.core.permissions import Actor
from apps.core.prompts import render_prompt
from apps.engine.leases import fenced
from apps.hosts.link import Link
from apps.runner.bubblewrap import WORKSPACE
from apps.runner.protocol import Answer, PathResolved, Persona, ResolvePath, TeamToolCalled, ToolRequested
from apps.turns.models import Turn
from apps.workers.models import Worker


class Judge:
    def __init__(self, turn: Turn, persona: Persona) -> None:
        self.turn, self.persona = turn, persona
        # The runner's questions that wait for a person, by tool call.
        self.waiting: dict[int, UUID] = {}
        self._asked_at = 0.0

    @property
    def is_out_of_patience(self) -> bool:
        return bool(self.waiting) and time.monotonic() - self._asked_at > settings.APPROVAL_LIVE_SECONDS

    def judge(self, actor: Actor, request: ToolRequested) -> tuple[ToolCall, Answer | None]:
        """There is no answer yet if a person was asked."""
        worker = Worker.objects.only("autonomy").get(pk=self.turn.worker_id)
        isolated = request.workspace == WORKSPACE
        policy = Policy(isolated and worker.autonomy == Worker.Autonomy.AUTO, request.workspace, self._resolve)
        verdict = policy.judge(request.tool, request.input) if request.tool in self.persona.tools else Verdict.DENY
        with fenced(self.turn):
            call = file_call(actor, self.turn, request, verdict)
        if call.state != ToolCall.State.PENDING:
            return call, _build_answer(request.id, call)
        self.waiting[call.pk], self._asked_at = request.id, time.monotonic()
        return call, None

    def record_team_call(self, actor: Actor, called: TeamToolCalled, *, offered: bool) -> ToolCall:
        request = ToolRequested(id=called.id, tool=called.tool, input=called.input, workspace=WORKSPACE)
        with fenced(self.turn):
            return file_call(actor, self.turn, request, Verdict.ALLOW if offered else Verdict.DENY)

    def collect_decisions(self) -> list[tuple[ToolCall, Answer]]:
        decided = self.turn.tool_calls.filter(pk__in=self.waiting).exclude(state=ToolCall.State.PENDING)
        if not self.waiting or not decided.exists():
            return []
        with fenced(self.turn):
            calls = list(decided)
            decided.update(delivered=True)
        return [(call, _build_answer(self.waiting.pop(call.pk), call)) for call in calls]

    def _resolve(self, path: str) -> str:
        assert self.turn.account
        with Link(self.turn.account.host) as link:
            return link.ask(ResolvePath(seat=self.turn.seat.key, path=path), PathResolved).path


def _build_answer(question: UUID, call: ToolCall) -> Answer:
    if call.state == ToolCall.State.ALLOWED:
        return Answer(id=question, allow=True)
    return Answer(id=question, allow=False, text=render_prompt("denied", call=call))
