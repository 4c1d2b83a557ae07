"""Judges a tool call: the strictest of its parts decides."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from posixpath import join, normpath
from typing import Any

from apps.policy import verdicts as say
from apps.policy.review import MAX_PATH, SHELL_TOOLS, Review
from apps.policy.rules import Rule, RuleError, parse_rules
from apps.policy.shell import list_steps
from apps.policy.steps import TooComplex
from apps.policy.verdicts import Autonomy, Finding, Judgement, Verdict
from apps.policy.words import HOME, UNKNOWN, Word, expand_word
from apps.policy.wrecking import is_fork_bomb

# Only addresses whose host every URL parser reads alike.
_URL = re.compile(r"https?://([a-z0-9_.-]{1,253})(:\d*)?([/?#].*)?", re.I | re.S | re.A)


@dataclass(frozen=True, kw_only=True)
class Policy:
    autonomy: Autonomy
    allow: tuple[Rule, ...] = ()
    ask: tuple[Rule, ...] = ()
    deny: tuple[Rule, ...] = ()
    asks_before_deleting: bool = False
    # The checkout as the CLI sees it.
    workspace: str = "/workspace"
    # Where in it every shell line and relative path starts.
    subfolder: str = ""
    # Follows the links in a path, as the sandbox would.
    resolve: Callable[[str], str]

    @property
    def start(self) -> str:
        return normpath(join(self.workspace, self.subfolder))

    def judge(self, tool: str, arguments: dict[str, Any]) -> Judgement:
        return max(_examine(self, tool, arguments), key=lambda finding: finding.weight).to_judgement()

    def suggest_rules(self, tool: str, arguments: dict[str, Any]) -> list[str]:
        """The narrowest allow rules that let this call through, or none if no narrow rule would."""
        cures = [found.cure for found in _examine(self, tool, arguments) if found.verdict is not Verdict.ALLOW]
        if all(cure and cure.isprintable() for cure in cures):
            with suppress(RuleError):
                rules = parse_rules("\n".join(dict.fromkeys(cures)))
                if replace(self, allow=self.allow + rules).judge(tool, arguments).verdict is Verdict.ALLOW:
                    return [rule.text for rule in rules]
        return []


def _examine(policy: Policy, tool: str, arguments: dict[str, Any]) -> Iterator[Finding]:
    review = Review(policy)
    yield from review.restrict(tool, tool, lambda rule: not rule.pattern)
    match tool, arguments:
        case "Bash", {"command": str(line)}:
            yield from _examine_line(review, line)
        case "Read" | "Write" | "Edit", {"file_path": str(path)}:
            yield from _examine_path(review, tool, _read_path(path))
        case "Grep" | "Glob", {"pattern": str()}:
            yield from _examine_search(review, tool, arguments)
        case "WebFetch", {"url": str(url)} if found := _URL.fullmatch(url.strip()):
            host = found[1].lower().rstrip(".")
            yield from _examine_named(review, tool, host, f"WebFetch(domain:{host})")
        case "Bash" | "Read" | "Write" | "Edit" | "Grep" | "Glob" | "WebFetch", _:
            yield review.doubt(tool, SHELL_TOOLS if tool == "Bash" else [tool])
        case _:
            yield from _examine_named(
                review, tool, tool, tool if re.fullmatch(r"WebSearch|mcp__[\w-]+__[\w-]+", tool) else ""
            )


def _examine_named(review: Review, tool: str, name: str, cure: str) -> Iterator[Finding]:
    yield from review.restrict(tool, name, lambda rule: rule.covers_host(name))
    found = review.permit(tool, name, lambda rule: rule.covers_host(name))
    yield found or Finding(Verdict.ASK, say.NO_RULE, name, cure=cure)


def _examine_line(review: Review, line: str) -> Iterator[Finding]:
    try:
        steps = list_steps(line, review.policy.start)
    except TooComplex:
        # Were it asked or allowed, padding would get a denied command past the rules.
        yield Finding(Verdict.DENY, say.TOO_LONG, line)
        return
    if is_fork_bomb(line):
        yield Finding(Verdict.DENY, say.WRECKING, line)
    for step in steps:
        yield from review.judge_step(step)
    yield Finding(Verdict.ALLOW, say.READS_INSIDE, line)


def _examine_path(review: Review, tool: str, path: str) -> Iterator[Finding]:
    folders = frozenset({review.policy.start})
    # The CLI may drop `..` from the text before the system follows any link.
    for each in dict.fromkeys([path, normpath(path)] if ".." in path and UNKNOWN not in path else [path]):
        yield from review.restrict_path(tool, Word(each), folders, descends=tool == "Grep")
        yield review.judge_path(tool, Word(each), folders)


def _examine_search(review: Review, tool: str, arguments: dict[str, Any]) -> Iterator[Finding]:
    folder = _read_path(arguments.get("path") or ".")
    yield from _examine_path(review, tool, folder)
    if pattern := arguments.get("pattern" if tool == "Glob" else "glob"):
        for word in expand_word(_read_path(pattern)):
            path = join(folder, word.text)
            if ".." in word.text:
                yield review.doubt(word.text, [tool])
            yield from _examine_path(review, tool, path)


def _read_path(path: object) -> str:
    """The path as the CLI would rewrite it."""
    if not isinstance(path, str) or len(path) > MAX_PATH or re.search("[\ud800-\udfff\ufeff\x1c-\x1f\x85]", path):
        return UNKNOWN
    path = re.sub(r"^~(?=/|$)", HOME, path.strip())
    return UNKNOWN if not path or path.startswith("~") else path
