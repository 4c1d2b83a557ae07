"""A seat's checkout during one turn."""

from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import F
from django.utils import timezone

from apps.changes.access import find_repository
from apps.changes.delivery import fetch_pull
from apps.changes.environment import Environment, list_forwards, load_environment
from apps.changes.host import JobFailed, locate, note_branches, run_job
from apps.changes.models import Checkout, Repository
from apps.changes.repositories import fetch_repository
from apps.chat.models import Trust
from apps.core.prompts import render_prompt
from apps.runner.git import jobs
from apps.runner.protocol import Surroundings
from apps.turns.models import Turn

# New work always starts from a fresh fetch. Other turns take one that is no older than this.
FETCH_EVERY = timedelta(minutes=10)


class Workshop:
    """A guest's seat has none of it."""

    def __init__(self, turn: Turn) -> None:
        self.turn, self.full = turn, turn.seat.trust == Trust.FULL
        repository = find_repository() if self.full else None
        self.repository = repository if repository and repository.state == Repository.State.READY else None
        self.environment = load_environment() if self.full else Environment({}, {}, [])
        # A tool that could have changed the checkout has run since its branches were last published.
        self.touched = False
        self.new_branch = self.fetch_problem = self.note = ""

    def describe_surroundings(self) -> Surroundings:
        if not self.full:
            return Surroundings()
        return Surroundings(
            repository=(self.turn.project_id, self.turn.channel_id) if self.repository else None,
            subfolder=self.turn.worker.subfolder,
            variables=self.environment.variables,
            forwards=list_forwards(),
        )

    def prepare(self, task: tuple[int, int] | None) -> str:
        """`task` is the id and number of the one at hand. Gives the set-up command, if it has yet to run."""
        if self.repository is None:
            return ""
        turn, repository, now = self.turn, self.repository, timezone.now()
        turn.seat.worker = worker = turn.worker
        checkout = self.checkout = Checkout.objects.get_or_create(
            seat=turn.seat, defaults={"project_id": turn.project_id, "used_at": now}
        )[0]
        is_new_task = bool(task and task[0] != checkout.task_id)
        for proposed in checkout.branches.filter(name=checkout.branch, pull__isnull=False).exclude(merged=F("pushed")):
            with suppress(ValidationError):  # Work goes on while GitHub is down.
                fetch_pull(repository, proposed)
        is_merged = checkout.branches.filter(name=checkout.branch, merged=F("commit")).exists()
        if is_new_task or is_merged or not checkout.branch or now - (repository.fetched_at or now) > FETCH_EVERY:
            self.fetch_problem = fetch_repository(repository)
        person = turn.chain.starter
        job = jobs.Prepare(
            place=locate(repository, turn.seat),
            branch=f"task-{task[1]}" if task and is_new_task else f"work-{turn.pk}",
            moves=is_new_task or is_merged,
            author=(f"{worker.name} ({worker}) for {person.display_name}", f"{worker.handle}@agentroom.invalid"),
            committer=(person.display_name, person.email),
            files=self.environment.files,
        )
        report = run_job(job)
        self.note = self.environment.mask(report.text)[:2000]
        if report.branch and report.branch != checkout.branch:
            self.new_branch, self.touched = report.branch, True
        checkout.branch, checkout.used_at = report.branch or checkout.branch, now
        checkout.task_id = task[0] if task and not report.has_stayed else checkout.task_id
        checkout.set_up_with = "" if report.is_new else checkout.set_up_with
        checkout.save(update_fields=["branch", "used_at", "task_id", "set_up_with"])
        return "" if checkout.set_up_with == repository.setup_command else repository.setup_command

    def start_task(self, task: tuple[int, int]) -> str:
        """For one that is claimed in the middle of a turn. Gives what to tell the worker."""
        assert self.repository
        problem, place = fetch_repository(self.repository), locate(self.repository, self.turn.seat)
        try:
            report = run_job(
                jobs.Move(place=place, start=f"origin/{place.base}", branch=f"task-{task[1]}", resumes=True)
            )
        except JobFailed as error:
            return error.messages[0]
        Checkout.objects.filter(pk=self.checkout.pk).update(task_id=task[0])
        note_branches(self.checkout, report)
        return render_prompt("results/moved", report=report, problem=problem)

    def note_set_up(self, command: str) -> None:
        Checkout.objects.filter(pk=self.checkout.pk).update(set_up_with=command)

    def publish(self) -> None:
        """Before anyone hears from the worker, so that they find its commits. The Changes page shows a failure."""
        if self.repository and self.touched:
            self.touched = False
            with suppress(JobFailed):
                note_branches(self.checkout, run_job(jobs.Publish(place=locate(self.repository, self.turn.seat))))
