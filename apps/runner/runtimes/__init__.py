"""The CLIs that do the work, behind one interface."""

from apps.runner.runtimes.base import Runtime
from apps.runner.runtimes.claude import ClaudeCode
from apps.runner.runtimes.shell import Shell

RUNTIMES: dict[str, type[Runtime]] = {"claude": ClaudeCode, "shell": Shell}
