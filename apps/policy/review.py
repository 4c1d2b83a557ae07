"""Weighs each step and path of one call against the rules and the autonomy."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from posixpath import join, normpath
from typing import TYPE_CHECKING

from apps.policy import verdicts as say
from apps.policy.effects import Effect, Kind
from apps.policy.programs import describe
from apps.policy.rules import Rule
from apps.policy.steps import Command, Folders, Redirection, Step, Unclear
from apps.policy.verdicts import Autonomy, Finding, Verdict
from apps.policy.words import UNKNOWN, Word, join_words
from apps.policy.wrecking import is_disk, wrecks_machine
from apps.runner.protocol import GIVEN_FILES

if TYPE_CHECKING:
    from apps.policy.calls import Policy

MAX_PATH = 4096
SHELL_TOOLS = ("Bash", "Read", "Edit")
_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr")


class Review:
    def __init__(self, policy: "Policy") -> None:
        self.policy = policy
        self.resolve = cache(policy.resolve)
        self.is_full = policy.autonomy == Autonomy.FULL
        self.is_auto = policy.autonomy == Autonomy.AUTO
        self.ask = () if self.is_full else policy.ask

    def restrict(self, tool: str, part: str, matches: Callable[[Rule], bool]) -> Iterator[Finding]:
        if rule := _find(self.policy.deny, tool, matches):
            yield Finding(Verdict.DENY, say.DENIED_BY_RULE, part, rule.text)
        elif rule := _find(self.ask, tool, matches):
            yield Finding(Verdict.ASK, say.ASKED_BY_RULE, part, rule.text)

    def permit(self, tool: str, part: str, matches: Callable[[Rule], bool]) -> Finding | None:
        if rule := _find(self.policy.allow, tool, matches):
            return Finding(Verdict.ALLOW, say.ALLOWED_BY_RULE, part, rule.text)
        return Finding(Verdict.ALLOW, say.FULL_AUTONOMY, part) if self.is_full else None

    def doubt(self, part: str, tools: Sequence[str]) -> Finding:
        """For what is not understood, and could be a use of any of `tools`."""
        if not self.is_full:
            return Finding(Verdict.ASK, say.UNCLEAR, part)
        if rule := next((rule for rule in self.policy.deny if any(map(rule.covers_tool, tools))), None):
            return Finding(Verdict.DENY, say.UNCLEAR_DENIED, part, rule.text)
        return Finding(Verdict.ALLOW, say.FULL_AUTONOMY, part)

    def is_restricted(self, tool: str, matches: Callable[[Rule], bool] = lambda rule: True) -> bool:
        return bool(_find((*self.policy.deny, *self.ask), tool, matches))

    def restrict_path(self, tool: str, word: Word, folders: Folders, *, descends: bool = False) -> Iterator[Finding]:
        if not self.is_restricted(tool):
            return
        workspace, paths = self.policy.workspace, _locate(word, folders)
        forms = {normpath(form) for path in paths or () for form in self._list_forms(path)}
        yield from self.restrict(tool, word.text, lambda rule: any(rule.covers_path(f, workspace) for f in forms))
        holds = descends and self.is_restricted(tool, lambda rule: any(rule.lies_under(f, workspace) for f in forms))
        if paths is None or word.is_glob or holds:
            yield self.doubt(word.text, [tool])

    def _list_forms(self, path: str) -> list[str]:
        path = re.sub(r"^/+proc/(self|\d+)/root(?=/)", "", path)
        resolved = self.resolve(path)
        # A path that leaves the checkout and comes back may meet further links.
        return [path, resolved, self.resolve(normpath(resolved))] if "/../" in resolved else [path, resolved]

    def judge_path(self, tool: str, word: Word, folders: Folders) -> Finding:
        """What the allow rules and the autonomy say. `restrict_path` has the last word."""
        edits, workspace, part = tool in ("Edit", "Write"), self.policy.workspace, word.text
        if (paths := _locate(word, folders)) is None or (word.is_glob and (edits or _may_climb(part))):
            return self.doubt(part, [tool])
        places = sorted({self.resolve(path) for path in paths})
        if any("/../" in f"{place}/" for place in places):
            return self.permit(tool, part, lambda rule: not rule.pattern) or Finding(Verdict.ASK, say.OUTSIDE, part)
        is_inside = all(
            _is_under(place, workspace) or (_is_under(place, GIVEN_FILES) and not edits) for place in places
        )
        if is_inside and not edits:
            return Finding(Verdict.ALLOW, say.READS_INSIDE, part)
        if found := self.permit(tool, part, lambda rule: all(rule.covers_path(each, workspace) for each in places)):
            return found
        if edits and any({".git", ".claude"} & {*each.lower().split("/")} for each in places):
            return Finding(Verdict.ASK, say.PROTECTED, part)
        if is_inside and self.is_auto:
            return Finding(Verdict.ALLOW, say.EVERYDAY_WORK, part)
        path = places[0].removeprefix(workspace) if is_inside else f"/{places[0]}"
        is_narrow = not word.is_glob and "*" not in path and path.count("/") > (0 if is_inside else 2)
        escaped = re.sub(r"[?\[]", r"[\g<0>]", path)
        cure = f"{'Edit' if edits else 'Read'}({escaped})" if is_narrow else ""
        return Finding(Verdict.ASK, say.NO_RULE_TO_EDIT if is_inside else say.OUTSIDE, part, cure=cure)

    def judge_step(self, step: Step) -> Iterator[Finding]:
        match step:
            case Unclear(text, hides):
                yield self.doubt(text, SHELL_TOOLS if hides else ())
            case Redirection(tool, target, folders) if target.text not in _STREAMS:
                if tool == "Edit" and is_disk(target.text):
                    yield Finding(Verdict.DENY, say.WRECKING, f"> {target.text}")
                yield from self.restrict_path(tool, target, folders)
                if target.text.startswith(("/dev/tcp/", "/dev/udp/")):
                    yield self.doubt(target.text, ["WebFetch"])
                else:
                    yield self.judge_path(tool, target, folders)
            case Command(is_guess=True):
                yield from (found for found in self._judge_command(step) if found.verdict is Verdict.DENY)
            case Command():
                yield from self._judge_command(step)

    def _judge_command(self, command: Command) -> Iterator[Finding]:
        words, folders, part = command.words, command.folders, join_words(command.words)
        if wrecks_machine(words, folders):
            yield Finding(Verdict.DENY, say.WRECKING, part)
        yield from self.restrict("Bash", part, lambda rule: rule.catches_command(words))
        if self.is_restricted("Bash", lambda rule: rule.might_catch_command(words)):
            yield self.doubt(part, ["Bash"])
        if command.is_wrapper:
            return
        effect = describe(words)
        if effect.kind is Kind.INLINE and any(map(self.is_restricted, SHELL_TOOLS)):
            yield self.doubt(part, SHELL_TOOLS)
        for tool, word in _list_uses(effect):
            if word.is_literal or not command.is_guess:
                yield from self.restrict_path(tool, word, folders, descends=effect.descends)
        spellings = [each for each in (words, command.started_by) if each]
        found = self.permit("Bash", part, lambda rule: any(map(rule.covers_command, spellings)))
        if found or not command.is_guess or effect.kind in (Kind.DELETES, Kind.CHANGES_SYSTEM):
            yield found or self._judge_effect(command, effect, part)

    def _judge_effect(self, command: Command, effect: Effect, part: str) -> Finding:
        cure = "" if effect.kind is Kind.INLINE else _spell_rule(command.words)
        if self.is_auto and effect.kind is Kind.CHANGES_SYSTEM:
            return Finding(Verdict.DENY, say.SYSTEM_DENIED, part)
        if effect.kind is Kind.DELETES:
            if self.is_auto and not (self.policy.asks_before_deleting and self._stays_inside(command, effect)):
                return Finding(Verdict.DENY, say.DELETING_DENIED, part)
            return Finding(Verdict.ASK, say.DELETING_ASKS, part, cure=cure)
        if effect.kind is not Kind.READS and not (self.is_auto and effect.kind is Kind.EVERYDAY):
            return Finding(Verdict.ASK, say.UNCLEAR if effect.kind is Kind.INLINE else say.NO_RULE, part, cure=cure)
        uses = _list_uses(effect)
        if command.folders != {self.policy.workspace}:
            uses.append(("Read", Word(".")))
        for tool, word in uses:
            if (found := self.judge_path(tool, word, command.folders)).verdict is not Verdict.ALLOW:
                return Finding(found.verdict, found.phrase, part, cure=cure)
        return Finding(Verdict.ALLOW, say.READS_INSIDE if effect.kind is Kind.READS else say.EVERYDAY_WORK, part)

    def _stays_inside(self, command: Command, effect: Effect) -> bool:
        """A path that cannot be told counts as inside, since the answer is then a question."""
        paths = (path for word in effect.writes for path in _locate(word, command.folders) or ())
        return all(_is_under(self.resolve(path), self.policy.workspace) for path in paths)


def _find(rules: Iterable[Rule], tool: str, matches: Callable[[Rule], bool]) -> Rule | None:
    return next((rule for rule in rules if rule.covers_tool(tool) and matches(rule)), None)


def _list_uses(effect: Effect) -> list[tuple[str, Word]]:
    uses = [*(("Read", word) for word in effect.reads), *(("Edit", word) for word in effect.writes)]
    return [(tool, word) for tool, word in dict.fromkeys(uses) if word.text not in _STREAMS]


def _locate(word: Word, folders: Folders) -> list[str] | None:
    """Each absolute path that `word` could be, or None if that cannot be told."""
    paths = [re.sub("^/+", "/", join(folder, word.text)) for folder in folders]
    is_lost = any(UNKNOWN in path or len(path) > MAX_PATH or re.match(r"/proc/[^/]+/(cwd|fd)", path) for path in paths)
    return None if is_lost else paths


def _is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/") and "/../" not in f"{path}/"


def _may_climb(glob: str) -> bool:
    return bool(re.search(r"\.\.|(^|/)\.[*?\[]", glob))


def _spell_rule(words: Sequence[Word]) -> str:
    """The rule for exactly this command. A rule cannot spell a literal star."""
    if all(word.is_literal and "*" not in word.text and word.text.isprintable() for word in words):
        return f"Bash({shlex.join(word.text for word in words)})"
    return ""
