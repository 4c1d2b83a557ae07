"""Finds the commands that another command would start."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.policy.words import ANY_WORDS, UNKNOWN, Word, get_program, is_option, join_words

SHELLS = {"sh", "bash", "dash", "ash"}
AS_ROOT = {"sudo", "doas"}
# Each wrapper's options that stand alone, and those that take a value. Any other makes it unclear.
_WRAPPERS = {
    "builtin": ("", ""),
    "busybox": ("", ""),
    "command": ("-p", ""),
    "doas": ("-n", "-u"),
    "env": ("-i|-|--ignore-environment", "-u|--unset"),
    "exec": ("-c|-l", ""),
    "ionice": ("-t", "-c|-n"),
    "nice": (r"-\d+", "-n|--adjustment"),
    "nohup": ("", ""),
    "setsid": ("-f|-w", ""),
    "stdbuf": ("", "-i|-o|-e"),
    "sudo": ("-[EHnk]+", "-u|-g|--user"),
    "time": ("-p|-v", "-f"),
    "timeout": ("-v|--foreground|--preserve-status", "-s|-k|--signal|--kill-after"),
    "xargs": ("-[0rtx]+|--null|--no-run-if-empty", "-n|-P|-L|-d|-s|-I|--max-args|--max-procs"),
    "uv run": ("-q|--frozen|--locked|--no-sync", "--group|--extra"),
    "poetry run": ("", ""),
    "bundle exec": ("", ""),
    "pnpm exec": ("", ""),
    "npx": ("--no-install|--no", ""),
}
# These run text, or change what a name means, in ways that are not followed here.
_OPAQUE = re.compile(
    "alias|at|batch|chroot|chrt|coproc|csh|enable|fakeroot|fc|fish|flock|hash|ksh|let|ltrace|mapfile|nsenter|parallel"
    "|pkexec|readarray|runuser|screen|script|setpriv|shopt|strace|su|taskset|tmux|trap|unbuffer|unshare|watch|zsh"
    r"|!|\{|\}|if|then|elif|else|fi|for|while|until|do|done|case|esac|select|function"
)


@dataclass(frozen=True)
class Wrapping:
    # What is left to judge of the wrapper itself.
    own: Sequence[Word] = ()
    commands: list[Sequence[Word]] = field(default_factory=list)
    script: str | None = None
    assigned: list[str] = field(default_factory=list)
    is_unclear: bool = False


def unwrap(words: Sequence[Word], stdin: Word | None) -> Wrapping:
    program, rest = get_program(words), words[1:]
    if program in SHELLS:
        return _unwrap_shell(words, stdin)
    if program == "eval":
        return _run_text(Word(join_words(rest), is_glob=any(word.is_glob for word in rest)))
    if program == "find":
        return _unwrap_find(words)
    if program == "command" and join_words(rest[:1]) in ("-v", "-V"):
        return Wrapping(own=[Word("which"), *rest[1:]])
    if program in _WRAPPERS:
        return _unwrap_prefix(program, words, 1)
    if (pair := f"{program} {join_words(rest[:1])}") in _WRAPPERS:
        return _unwrap_prefix(pair, words, 2)
    if program in ("source", "."):
        return Wrapping(own=words, is_unclear=not rest or not _is_script(rest[0]))
    return Wrapping(own=words, is_unclear=bool(_OPAQUE.fullmatch(program)))


def _run_text(text: Word | None) -> Wrapping:
    if text is None or not text.is_literal or text.text.startswith("-"):
        return Wrapping(is_unclear=True)
    return Wrapping(script=text.text)


def _is_script(word: Word) -> bool:
    return word.is_literal and not re.search(r"^[-+]|(^|/)(dev|proc)/|^stdin$", word.text)


def _unwrap_shell(words: Sequence[Word], stdin: Word | None) -> Wrapping:
    at, letters = 1, ""
    while at < len(words) and re.fullmatch(r"-[ceuxvlns]*o?|--norc|--noprofile|--login|pipefail", words[at].text):
        letters += words[at].text if re.match(r"-\w", words[at].text) else ""
        at += 1
    operand = words[at] if at < len(words) else None
    if "c" in letters:
        return _run_text(operand)
    if operand is None:
        return _run_text(stdin)
    is_plain = operand.text == "--version" or (_is_script(operand) and "s" not in letters)
    return Wrapping(own=words, is_unclear=not is_plain)


def _unwrap_prefix(name: str, words: Sequence[Word], at: int) -> Wrapping:
    alone, valued = _WRAPPERS[name]
    start, placeholder = at, ""
    while at < len(words) and words[at].text.startswith("-"):
        option, at = words[at].text, at + 1
        if option == "--":
            break
        if re.fullmatch(alone, option):
            continue
        if not valued or not (found := re.fullmatch(f"({valued})((?<=^..).*|=.*|)", option)):
            return Wrapping(own=words, is_unclear=option not in ("--version", "--help"))
        value, at = (found[2], at) if found[2] else (join_words(words[at : at + 1]), at + 1)
        placeholder = value if found[1] == "-I" else placeholder
    at += name == "timeout"
    assigned = []
    while name in ("env", "time", *AS_ROOT) and at < len(words) and "=" in words[at].text:
        assigned.append(words[at].text.partition("=")[0])
        at += 1
    if at >= len(words):
        return Wrapping(own=words, is_unclear=not all(word.is_literal for word in words))
    inner = words[at:]
    if name == "xargs":
        inner = [*_fill(inner, placeholder), ANY_WORDS] if placeholder else [*inner, ANY_WORDS]
    # For a name that is not installed, npx fetches a package and runs it.
    fetches = name == "npx" and inner[0].text not in ("tsc", "eslint", "prettier", "jest", "vitest")
    is_unclear = is_option(inner[0]) or not all(word.is_literal for word in words[start:at])
    return Wrapping(words if name in AS_ROOT or fetches else (), [inner], None, assigned, is_unclear)


def _unwrap_find(words: Sequence[Word]) -> Wrapping:
    own: list[Word] = []
    commands: list[list[Word]] = []
    is_inside = False
    for word in words:
        if not is_inside and word.text in ("-exec", "-execdir", "-ok", "-okdir"):
            commands.append([])
            is_inside = True
        elif is_inside and (word.text == ";" or (word.text == "+" and commands[-1][-1:] == [Word("{}")])):
            is_inside = False
        else:
            (commands[-1] if is_inside else own).append(word)
    # A variable could hold -exec, and -execdir runs in folders that are not known here.
    is_unclear = any(UNKNOWN in word.text or word.text in ("-execdir", "-okdir") for word in words)
    return Wrapping(own, [_fill(each, "{}") for each in commands if each], is_unclear=is_unclear)


def _fill(words: Sequence[Word], placeholder: str) -> list[Word]:
    return [Word(word.text.replace(placeholder, UNKNOWN), word.is_glob, word.splits) for word in words]
