"""Rules in Claude Code's spelling: reading them, and matching them."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile

from django.utils.translation import gettext as _

from apps.policy.words import HOME, UNKNOWN, Word, get_program, has_option, is_installed, is_option, split_git

TOOLS = {name.lower(): name for name in ("Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch")}
# Joins arguments, so that one holding a space never passes for two.
_GAP = "\x1f"


class RuleError(ValueError):
    pass


@dataclass(frozen=True)
class Rule:
    text: str
    tool: str
    # A command's words, a path's segments, or a domain. Empty for every use of the tool.
    pattern: tuple[str, ...] = ()
    # The folder that a path starts from. Empty for the checkout.
    root: str = ""

    def __str__(self) -> str:
        return self.text

    def covers_tool(self, tool: str) -> bool:
        if self.tool.startswith("mcp__"):
            return _match_stars(self.tool, tool.lower())
        return self.tool in (tool, {"Write": "Edit", "Grep": "Read", "Glob": "Read"}.get(tool))

    def covers_host(self, host: str) -> bool:
        return not self.pattern or _match_stars(self.pattern[0], host)

    def covers_path(self, path: str, workspace: str) -> bool:
        """A rule for a folder covers what it holds. Without a pattern, a rule covers every path."""
        if not self.pattern:
            return True
        root, parts = _split_path(self.root or workspace), _split_path(path)
        if parts[: len(root)] != root:
            return False
        parts, reached = parts[len(root) :], {0}
        for segment in self.pattern:
            if segment == "**":
                reached = set(range(min(reached), len(parts) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], segment)}
            if not reached:
                return False
        return True

    def lies_under(self, folder: str, workspace: str) -> bool:
        """Whether the rule names a place below `folder`. A pattern for any depth names none."""
        named = [*_split_path(self.root or workspace), *takewhile(lambda each: each != "**", self.pattern)]
        parts = _split_path(folder)
        return self.pattern[:1] != ("**",) and len(parts) < len(named) and all(map(fnmatchcase, parts, named))

    def covers_command(self, words: Sequence[Word]) -> bool:
        """Strict, for allowing: the command is spelt as the rule is."""
        names = {words[0].text, get_program(words)} if is_installed(words[0]) else {words[0].text}
        return any(self._match([name, *(word.text for word in words[1:])]) for name in names)

    def catches_command(self, words: Sequence[Word]) -> bool:
        """Loose, for denying and asking: the program's folder and the place of options do not matter."""
        program = get_program(words)
        if program.startswith("git-"):
            program, words = "git", [Word("git"), Word(program[4:]), *words[1:]]
        rest = split_git(words)[1] if program == "git" else words[1:]
        if self.covers_command(words) or self._match([program, *(word.text for word in rest)]):
            return True
        name, *wanted = self.pattern
        if name.rpartition("/")[2] != program:
            return False
        if wanted[-1:] != ["*"]:
            return sorted(wanted) == sorted(word.text for word in rest)
        operands = [each for each in wanted[:-1] if not each.startswith("-")]
        options = [each for each in wanted if each.startswith("-")]
        return all(_is_given(each, words) for each in options) and _starts_with(rest, operands)

    def might_catch_command(self, words: Sequence[Word]) -> bool:
        """Whether the rule could match once the variables and globs in `words` are filled in."""
        if all(word.is_literal for word in words) or not self.pattern:
            return False
        if not _match_stars(self.pattern[0].rpartition("/")[2], get_program(words)):
            return self.pattern[0].startswith("*")
        own, rest = split_git(words) if get_program(words) == "git" else ((), words[1:])
        if any(word.splits or word.is_glob for word in own):
            return True
        for wanted, word in zip(self.pattern[1:], rest, strict=False):
            if not word.is_literal or is_option(word) or "*" in wanted or wanted.startswith("-"):
                return True
            if wanted != word.text:
                return False
        return True

    def _match(self, texts: list[str]) -> bool:
        pattern, line = _GAP.join(self.pattern), _GAP.join(text.replace(_GAP, UNKNOWN) for text in texts)
        return not pattern or _match_stars(pattern, line) or _match_stars(pattern.removesuffix(f"{_GAP}*"), line)


def _is_given(option: str, words: Sequence[Word]) -> bool:
    if option.startswith("--"):
        return has_option(words, option.partition("=")[0])
    return all(has_option(words, f"-{letter}") for letter in option[1:])


def _starts_with(words: Sequence[Word], operands: list[str]) -> bool:
    """Passes over options, and over any word that could be an option's value."""
    matched, after_option = 0, False
    for word in words:
        if matched < len(operands) and _match_stars(operands[matched], word.text):
            matched += 1
        elif not (is_option(word) or after_option):
            break
        after_option = is_option(word)
    return matched == len(operands)


def _match_stars(pattern: str, text: str) -> bool:
    """Without backtracking, so that no rule makes a long command slow."""
    first, *others = pattern.split("*")
    if not others:
        return pattern == text
    at = len(first)
    for piece in others[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text[at:].endswith(others[-1])


def _split_path(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


@lru_cache(maxsize=512)
def parse_rules(text: str) -> tuple[Rule, ...]:
    rules = []
    for number, line in enumerate(map(str.strip, text.removeprefix("\ufeff").splitlines()), 1):
        if line and not line.startswith("#"):
            try:
                rules.append(_parse_rule(line))
            except RuleError as error:
                blanks = {"number": number, "text": line, "cure": error}
                raise RuleError(_("Line %(number)s, “%(text)s”: %(cure)s") % blanks) from None
    return tuple(rules)


def _parse_rule(line: str) -> Rule:
    found = re.fullmatch(r"([\w*-]+)\s*(?:\((.*?)\)\s*)?(?:#.*)?", line)
    if not found or re.search(r"\)[\s,]*(Bash|Read|Edit|Write|WebFetch)\(|[\0-\x08\x0e-\x1f]", line):
        raise RuleError(_("Write one rule per line, as Tool or Tool(pattern)."))
    name, inner = found[1].lower(), found[2] and found[2].strip()
    text = found[1] if inner is None else f"{found[1]}({inner})"
    if re.fullmatch(r"mcp__[^_].*", name) and not name.endswith("__") and inner is None:
        return Rule(text, name if "__" in name[5:] else f"{name}__*")
    if not (tool := TOOLS.get(name)):
        raise RuleError(_("Name one of these tools: %s.") % ", ".join([*TOOLS.values(), "mcp__server__tool"]))
    if inner == "" or (inner and inner != "*" and tool == "WebSearch"):
        raise RuleError(_("Leave out the brackets to mean every use of the tool."))
    if inner is None or (inner == "*" and tool in ("Bash", "WebFetch", "WebSearch")):
        return Rule(text, tool)
    if tool == "Bash":
        return Rule(text, tool, _parse_command(inner))
    if tool == "WebFetch":
        if not (domain := re.fullmatch(r"domain\s*:\s*([a-z0-9*_.-]*[a-z0-9*])\.?", inner.lower())):
            raise RuleError(_("Name a host, as in WebFetch(domain:example.com)."))
        return Rule(text, tool, (domain[1],))
    return Rule(text, "Edit" if tool == "Write" else tool, *_parse_path(inner))


def _parse_command(inner: str) -> tuple[str, ...]:
    prefix = re.sub(r":\s*\*$", "", inner)
    try:
        words = shlex.split(prefix)
    except ValueError:
        raise RuleError(_("Close the quotation marks.")) from None
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.""", "", prefix)
    if not words or ":* " in unquoted or re.search(r"[;&|<>()`]|\$", unquoted) or "=" in words[0]:
        raise RuleError(_("Name one command, without chains, variables or redirections, as in Bash(git diff:*)."))
    words = [re.sub(r"^~(?=/|$)", HOME, word) for word in words]
    if prefix == inner:
        return tuple(words)
    return (*words[:-1], f"{words[-1]}*") if words[-1].endswith(("/", ":", "=")) else (*words, "*")


def _parse_path(inner: str) -> tuple[tuple[str, ...], str]:
    root = "/" if inner.startswith("//") else HOME if inner.partition("/")[0] == "~" else ""
    segments = _split_path(inner[1:] if root else inner)
    if ".." in segments or re.search(r"""^[!"']|\\|\{[^{}]*,|:\*$""", inner):
        raise RuleError(_("Write one path with * and **, as in src/**/*.py, or //etc/** outside the checkout."))
    floats = not root and "/" not in inner.rstrip("/") and not inner.endswith("./")
    return (("**", *segments) if floats or not segments else tuple(segments)), root
