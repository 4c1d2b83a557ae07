"""A worker's policy, from its autonomy, its rules and its project's settings."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_noop

from apps.policy import Autonomy, Judgement, Policy, RuleError, Verdict, parse_rules
from apps.projects.models import Project
from apps.runner.bubblewrap import WORKSPACE
from apps.runner.paths import NOWHERE, resolve_path
from apps.workers.models import Worker

NOT_GIVEN = Judgement(Verdict.DENY, gettext_noop("This worker has not been given that tool."), {})
RULE_FIELDS = ("allow_rules", "ask_rules", "deny_rules")
in_empty_folder = partial(resolve_path, workspace=WORKSPACE, on_host=Path(NOWHERE))


def check_rules(worker: Worker) -> None:
    problems = {}
    for field in RULE_FIELDS:
        try:
            parse_rules(getattr(worker, field))
        except RuleError as error:
            problems[field] = str(error)
    if problems:
        raise ValidationError(problems)


def build_policy(
    worker: Worker,
    project: Project,
    *,
    also_allow: Iterable[str] = (),
    workspace: str = WORKSPACE,
    resolve: Callable[[str], str] = in_empty_folder,
) -> Policy:
    """A workspace anywhere but in its usual place means that there is no sandbox, where everyone is at Manual."""
    return Policy(
        autonomy=Autonomy(worker.autonomy) if workspace == WORKSPACE else Autonomy.MANUAL,
        allow=parse_rules(worker.allow_rules) + parse_rules("\n".join(also_allow)),
        ask=parse_rules(worker.ask_rules),
        deny=parse_rules(worker.deny_rules),
        asks_before_deleting=project.asks_before_deleting,
        workspace=workspace,
        subfolder=worker.subfolder,
        resolve=resolve,
    )


def try_command(worker: Worker, project: Project, command: str) -> Judgement:
    """What would become of a shell line, in a folder with no links."""
    return build_policy(worker, project).judge("Bash", {"command": command}) if "Bash" in worker.tools else NOT_GIVEN
