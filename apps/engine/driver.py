"""Drives one attempt of a turn. Plain synchronous code, which holds no database connection while it waits."""

import select
import socket
import textwrap
import time
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import connection

from apps.approvals.models import ToolCall
from apps.board.models import Task
from apps.changes.host import JobFailed
from apps.changes.workshop import Workshop
from apps.chat.events import post_notice
from apps.chat.models import Trust
from apps.core.permissions import Actor
from apps.core.prompts import defuse, render_prompt
from apps.core.text import make_storable
from apps.engine import outcomes
from apps.engine.admission import Claim
from apps.engine.drafts import RESEND_SECONDS, Draft
from apps.engine.judging import Judge
from apps.engine.leases import LeaseLost, check_lease, fenced, shutting_down
from apps.engine.prompts import build_persona, build_prompt
from apps.engine.team_tools import Toolbox
from apps.hosts.link import Link
from apps.runner import protocol
from apps.runner.protocol import Failure
from apps.turns import queueing
from apps.turns.access import find_turn_actor
from apps.turns.models import Delivery, Seat, Turn
from apps.usage.actions import complete_call, open_call
from apps.usage.models import ModelCall


class Driver:
    def __init__(self, claim: Claim, link: Link, ear: socket.socket, workspace: str) -> None:
        self.claim, self.turn, self.link, self.ear = claim, claim.turn, link, ear
        self.workshop = Workshop(self.turn)
        self.mask = self.workshop.environment.mask
        self.persona, self.prompt = build_persona(claim, self.workshop), build_prompt(claim)
        self.draft, self.judge = Draft(self.turn, self.workshop.environment), Judge(self.turn, workspace, self.mask)
        # The project's set-up command, for as long as it runs in the CLI's place.
        self.setting_up = ""
        self.calls: dict[UUID, ModelCall] = {}
        self.toolbox = Toolbox(self.turn, self.judge)
        self.seconds_left = self.turn.worker.turn_minutes * 60
        self.over = False

    def run(self) -> None:
        """Returning drops the link, which is what ends the turn on the runner."""
        if problem := self._give_files():
            outcomes.save_problem(self.turn, problem)
            return
        self._prepare_checkout()
        self.link.send(self._build_order())
        poller = select.poll()
        for source in (self.link, self.ear):
            poller.register(source, select.POLLIN)
        self._look_around()  # The bell was not hung yet when the turn was claimed.
        while not self.over:
            connection.close()
            since = time.monotonic()
            ready = dict(poller.poll(RESEND_SECONDS * 1000))
            self._spend(time.monotonic() - since)
            if self.ear.fileno() in ready:
                self.ear.recv(4096)
            if self.ear.fileno() in ready or not ready or self.judge.waiting:
                self._look_around()
            if self.link.fileno() in ready:
                for event in self.link.receive():
                    if not self.over:
                        self._handle(event)
            if not self.over:
                self.draft.flush()

    def _spend(self, seconds: float) -> None:
        self.seconds_left -= 0 if self.judge.waiting else seconds
        if self.seconds_left < 0:
            with fenced(self.turn):
                queueing.fail_turn(self.turn, outcomes.OUT_OF_TIME, minutes=f"{self.turn.worker.turn_minutes:g}")
            raise LeaseLost

    def _find_task(self) -> tuple[int, int] | None:
        tasks = Task.objects.filter(pk=self.turn.task_id or 0).values_list("pk", "number")
        return tasks.first() if self.turn.task_id and self.workshop.repository else None

    def _prepare_checkout(self) -> None:
        try:
            self.setting_up = self.workshop.prepare(self._find_task())
        except JobFailed as error:
            with fenced(self.turn):
                queueing.fail_turn(self.turn, outcomes.NO_CHECKOUT, detail=self.mask(error.messages[0]))
            raise LeaseLost from None
        if self.workshop.repository:
            check_lease(self.turn)  # That may have taken a while.
        if problem := self.workshop.fetch_problem:
            self._notify(outcomes.NOT_FETCHED, detail=problem)
        if self.setting_up:
            self.draft.show("preparing")

    def _notify(self, phrase: str, **blanks: Any) -> None:
        with fenced(self.turn):
            post_notice(self.turn.channel, phrase, worker=self.turn.worker, **blanks)

    def _call_team_tool(self, called: protocol.TeamToolCalled) -> None:
        actor, task = self._require_actor(), self.turn.task_id
        called = called.model_copy(update={"input": self.mask(called.input)})
        recorded = self.judge.record_team_call(actor, called, offered=bool(self.toolbox.find_tool(actor, called.tool)))
        self.workshop.publish()
        answer = self.toolbox.call(actor, called)
        if self.turn.task_id != task and (claimed := self._find_task()):
            answer = answer.model_copy(update={"text": f"{answer.text}\n{self.workshop.start_task(claimed)}"})
        self._answer_tool(recorded, answer)

    def _give_files(self) -> protocol.Problem | None:
        connection.close()
        for attachment in self.prompt.attachments:
            with suppress(FileNotFoundError), default_storage.open(attachment.path) as file:  # Deleted just now.
                name = f"{attachment.pk}/{attachment.name}"
                give = protocol.GiveFile(seat=self.turn.seat.key, name=name, content=file.read())
                if problem := self.link.ask(give, protocol.Done).problem:
                    return problem
        return None

    def _build_order(self) -> protocol.StartTurn:
        turn, seat, account = self.turn, self.turn.seat, self.turn.account
        assert account
        persona, branch = self.persona, self.workshop.new_branch
        news = [render_prompt("branch", branch=defuse(branch)) if branch else "", defuse(self.workshop.note)]
        if self.setting_up:
            around = persona.surroundings.model_copy(update={"subfolder": ""})
            persona = protocol.Persona(
                runtime="shell", model="", instructions=self.setting_up, tools=(), surroundings=around
            )
        return protocol.StartTurn(
            seat=seat.key,
            turn=turn.pk,
            attempt=turn.attempt,
            persona=persona,
            endpoint=account.build_endpoint(),
            session=None if self.prompt.fresh else seat.session,
            prompt="\n".join([*filter(None, news), self.prompt.text]),
            may_run_unisolated=account.host.runs_unisolated and seat.trust == Trust.FULL,
        )

    def _look_around(self) -> None:
        check_lease(self.turn)
        for call, answer in self.judge.collect_decisions():
            self._require_actor()
            self._answer_tool(call, answer)
        if shutting_down.is_set() or self.judge.is_out_of_patience:
            with fenced(self.turn):
                queueing.release_turn(self.turn, crashed=False)
            self.over = True

    def _handle(self, event: protocol.Event) -> None:
        match event:
            case protocol.TextWritten():
                if not self.setting_up:
                    self.draft.write(event.text, restart=event.restart)
            case protocol.CallRetried():
                self.draft.show("retrying")
            case protocol.PromptAccepted():
                self._update_seat(session=event.session, seen_seq=self.prompt.last_seq)
            case protocol.CallRequested():
                self.calls[event.id] = open_call(self.turn, event)
                self.link.send(protocol.Answer(id=event.id, allow=True))
                self.draft.show("thinking")
            case protocol.CallEnded() if call := self.calls.pop(event.id, None):
                complete_call(call, event)
                self.link.send(protocol.ForgetCalls(ids=[event.id]))
                if call.context_tokens:
                    self._update_seat(context_tokens=call.context_tokens)
            case protocol.ToolRequested():
                self._answer_tool(*self.judge.judge_tool(self._require_actor(), event))
            case protocol.HostRequested():
                self._answer_tool(*self.judge.judge_host(self._require_actor(), event))
            case protocol.ServerFailed():
                self._notify(outcomes.SERVER_FAILED, server=event.server, detail=event.detail)
            case protocol.TeamToolCalled():
                self._call_team_tool(event)
            case protocol.TurnEnded():
                self._finish(event)

    def _answer_tool(self, call: ToolCall, answer: protocol.Answer | None) -> None:
        self.workshop.touched |= call.tool == "Bash"
        if answer:
            self.link.send(answer)
        self.draft.show(call.tool if answer and answer.allow else "thinking", call.summary if answer else "")

    def _require_actor(self) -> Actor:
        """Rights are checked again before each thing that a worker does."""
        if actor := find_turn_actor(self.turn):
            return actor
        with fenced(self.turn):
            reason = Delivery.Reason.STARTER_GONE
            queueing.end_turn(self.turn, Turn.State.STOPPED, Delivery.State.REFUSED, reason=reason)
        raise LeaseLost

    def _update_seat(self, **fields: object) -> None:
        held = Turn.objects.filter(pk=self.turn.pk, attempt=self.turn.attempt, lease_until__isnull=False)
        Seat.objects.filter(pk__in=held.values("seat")).update(**fields)

    def _finish(self, ended: protocol.TurnEnded) -> None:
        if self.setting_up and not ended.stopped and (not ended.problem or ended.problem.failure == Failure.CLI_ERROR):
            if ended.problem:
                log = make_storable(self.mask(ended.problem.detail))[-2000:]
                self._notify(outcomes.SET_UP_FAILED, body=textwrap.indent(log, "    "))
            self.workshop.note_set_up(self.setting_up)
            self.setting_up = ""
            self.link.send(self._build_order())
            return
        self.over = True
        self.workshop.publish()
        if ended.problem:
            outcomes.save_problem(self.turn, ended.problem)
        elif ended.stopped:  # By the runner, which is shutting down.
            with fenced(self.turn):
                queueing.release_turn(self.turn, crashed=True)
        else:
            outcomes.save_reply(self.claim, self.mask(ended.reply), has_spoken=self.toolbox.has_spoken)
