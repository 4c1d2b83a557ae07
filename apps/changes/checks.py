"""Runs the project's test command in a throwaway checkout."""

import time
from contextlib import suppress
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django_scopes import scope, scopes_disabled

from apps.audit import actions as audit
from apps.changes.environment import list_forwards, load_environment
from apps.changes.host import JobFailed, run_job
from apps.changes.models import Branch, Check, Repository
from apps.core.permissions import Actor
from apps.core.queues import start_job_on_commit
from apps.core.text import make_storable
from apps.hosts.addresses import list_covering, name_address
from apps.hosts.link import Link, LinkDown
from apps.hosts.models import get_local_host, is_listed
from apps.runner import protocol
from apps.runner.git import jobs
from apps.workers.models import AllowedHost

MAX_SECONDS = 1800
MAX_LOG = 200_000


@transaction.atomic
def start_check(actor: Actor, repository: Repository, branch: Branch | None) -> Check:
    if repository.state != Repository.State.READY or not repository.test_command:
        raise ValidationError(_("A check needs a repository that is ready, and a test command under Environment."))
    check = Check.objects.create(project=actor.project, branch=branch, commit=branch.commit if branch else "")
    start_job_on_commit(run_check, check.pk)
    audit.record(actor, "created", check)
    return check


def run_check(pk: int) -> None:
    with scopes_disabled():
        check = Check.objects.filter(pk=pk, state=Check.State.RUNNING).first()
    if check is None:
        return
    with scope(project=check.project_id):
        run = _Run(check)
        try:
            passed = run.perform()
        except (JobFailed, LinkDown) as error:
            passed, run.log = False, f"{run.log}\n{' '.join(getattr(error, 'messages', [str(error)]))}"
        finally:
            with suppress(LinkDown), Link(get_local_host(), timeout=600) as link:
                link.ask(protocol.RemoveSeats(seats=[run.seat]), protocol.Done)
        run.save(state=Check.State.PASSED if passed else Check.State.FAILED)


class _Run:
    def __init__(self, check: Check) -> None:
        self.check, self.seat, self.environment = check, uuid4(), load_environment()
        self.log = self.refusals = ""

    def save(self, **fields: str) -> None:
        mask = self.environment.mask if fields else self.environment.mask_unfinished
        Check.objects.filter(pk=self.check.pk).update(
            log=make_storable(mask(self.log)[-MAX_LOG:] + self.refusals), **fields
        )

    def perform(self) -> bool:
        repository, branch, host = Repository.objects.get(), self.check.branch, get_local_host()
        channel = branch.checkout.seat.channel_id if branch else 0
        place = jobs.Place(
            project=self.check.project_id, channel=channel, seat=self.seat, handle="check", base=repository.base
        )
        nobody = ("AgentRoom", "check@agentroom.invalid")
        run_job(
            jobs.Prepare(
                place=place,
                branch="check",
                moves=False,
                start=self.check.commit,
                author=nobody,
                committer=nobody,
                files=self.environment.files,
            )
        )
        steps = [repository.setup_command, repository.test_command]
        around = protocol.Surroundings(
            repository=(place.project, channel), variables=self.environment.variables, forwards=list_forwards()
        )
        script = "\n".join(f"(\n{step}\n)" for step in steps if step)
        order = protocol.StartTurn(
            **{"seat": self.seat, "turn": 0, "attempt": 0, "session": None, "prompt": ""},
            persona=protocol.Persona(runtime="shell", model="", instructions=script, tools=(), surroundings=around),
            endpoint=protocol.Endpoint(),
            may_run_unisolated=host.runs_unisolated and branch is None,  # A worker's code needs a sandbox, or approval.
        )
        with Link(host, timeout=MAX_SECONDS) as link:
            link.send(order)
            return self._follow(link)

    def _follow(self, link: Link) -> bool:
        started = saved = time.monotonic()
        while time.monotonic() - started < MAX_SECONDS:
            for event in link.receive():
                match event:
                    case protocol.TextWritten():
                        self.log += event.text
                    case protocol.HostRequested():
                        link.send(self._judge_host(event))
                    case protocol.Question():
                        link.send(protocol.Answer(id=event.id, allow=False, text="A check may not do this."))
                    case protocol.TurnEnded(problem=None):
                        self.log = event.reply
                        return not event.stopped
                    case protocol.TurnEnded(problem=protocol.Problem() as problem):
                        ran = problem.failure == protocol.Failure.CLI_ERROR
                        self.log = problem.detail if ran else f"{self.log}\n{problem.failure}: {problem.detail}"
                        return False
            if time.monotonic() - saved > 0.5:
                saved = time.monotonic()
                self.save()
        raise JobFailed(_("It was ended after 30 minutes."))

    def _judge_host(self, request: protocol.HostRequested) -> protocol.Answer:
        """Nobody is asked here, so only the project's own list counts."""
        host, port = request.host, request.port
        allowed = AllowedHost.objects.filter(address__in=list_covering(host, port)).exists()
        text = (
            "" if allowed else _("%s is not allowed. An admin can add it under Web access.") % name_address(host, port)
        )
        self.refusals += f"\n{text}" if text else ""
        return protocol.Answer(id=request.id, allow=allowed, text=text, may_be_private=is_listed(host, port))
