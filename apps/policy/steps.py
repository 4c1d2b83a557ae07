"""The steps that a shell line would take, with wrappers removed and `cd` followed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import join, normpath

from apps.policy.words import (
    HOME,
    UNKNOWN,
    Word,
    expand_word,
    get_program,
    is_installed,
    join_words,
    unescape_ansi,
)
from apps.policy.wrappers import AS_ROOT, unwrap

MAX_WRAPPERS = 12
MAX_FOLDERS = 8
MAX_STEPS = 2000

# Every folder that the shell could be in. UNKNOWN stands for one that cannot be told.
Folders = frozenset[str]

# Names in lower case are the line's own. Of the others, only these are known to leave what runs unchanged.
_HARMLESS_NAME = re.compile(
    r"(?!npm_|yarn_|pnpm_|\w*_proxy$)[a-z_][a-z0-9_]*|[A-Z]|CI|DEBUG|LANG|LC_[A-Z]+|TZ|TERM|COLUMNS|(NO|FORCE)_COLOR"
    r"|PORT|VERBOSE|LOG_LEVEL|(NODE|RAILS|APP)_ENV|RUST_(LOG|BACKTRACE)|CGO_ENABLED|GOOS|GOARCH"
    r"|PYTHON(UNBUFFERED|DONTWRITEBYTECODE|HASHSEED)|DJANGO_SETTINGS_MODULE"
)
# These choose what runs, or have their value evaluated.
_STEERING_NAME = re.compile(
    r"S?RANDOM|OPTIND|HISTCMD|SECONDS|"
    r"(CD)?PATH|HOME|ENV|IFS|PS4|SHELL\w*|BASH\w*|LD_\w+|GIT_\w+|\w*(PAGER|EDITOR|VISUAL|OPTIONS|COMMAND)|.*\W.*",
    re.S,
)
_SETS_NAMES = {"export", "declare", "typeset", "local", "readonly", "unset", "read", "getopts"}


class TooComplex(Exception):
    pass


@dataclass(frozen=True)
class Command:
    words: Sequence[Word]
    folders: Folders
    # Only rules that deny or ask apply, because what it starts is a step of its own.
    is_wrapper: bool = False
    # The `sudo` line that starts it. A rule that allows that line allows this too.
    started_by: Sequence[Word] = ()
    # Picked out of text that was not understood, so it can only be denied.
    is_guess: bool = False


@dataclass(frozen=True)
class Redirection:
    tool: str
    target: Word
    folders: Folders


@dataclass(frozen=True)
class Unclear:
    text: str
    # Whether it could hide a command or a file from the deny rules.
    hides: bool = True


Step = Command | Redirection | Unclear


class Steps:
    def __init__(self) -> None:
        self.found: list[Step] = []
        # Where each `cd` so far may have led.
        self.moves: list[Folders] = []
        self.needs_guessing = False

    def add(self, step: Step) -> None:
        if len(self.found) >= MAX_STEPS:
            raise TooComplex
        self.found.append(step)

    def doubt(self, text: str) -> None:
        self.needs_guessing = True
        self.add(Unclear(text))

    def assign(self, name: str) -> None:
        if not _HARMLESS_NAME.fullmatch(name):
            self.add(Unclear(f"{name}=…", hides=bool(_STEERING_NAME.fullmatch(name))))

    def run(
        self, words: Sequence[Word], folders: Folders, stdin: Word | None, depth: int = 0, by: Sequence[Word] = ()
    ) -> list[str]:
        """Adds a command and all that it starts. Returns the shell text that they would run."""
        if depth > MAX_WRAPPERS:
            raise TooComplex
        program, wrapping = get_program(words), unwrap(words, stdin)
        if wrapping.is_unclear or not words[0].is_literal:
            self.doubt(join_words(words))
            self._guess_tails(words, folders)
        own = wrapping.own if is_installed(words[0]) else words
        if own is not words:
            self.add(Command(words, folders, is_wrapper=True))
        if own:
            self.add(Command(own, folders, started_by=by))
        for name in wrapping.assigned:
            self.assign(name)
        if program in _SETS_NAMES:
            for word in words[1:]:
                if not re.fullmatch(r"-[rxfv]+", word.text):
                    self.assign(word.text.partition("=")[0])
        if program in ("cd", "pushd", "popd"):
            self.moves.append(_change_folder(words, folders))
        scripts = [] if wrapping.script is None else [wrapping.script]
        for inner in wrapping.commands:
            scripts += self.run(inner, folders, stdin, depth + 1, words if program in AS_ROOT else by)
        return scripts

    def guess(self, line: str, folders: Folders) -> None:
        """Reads `line` crudely, with quotes as nothing and as separators, so that a denial wins over a question."""
        line = re.sub(r"\$HOME\b|\$\{HOME\}", HOME, line.replace("\\\n", ""))
        line = re.sub(r"\$'([^']*)'", lambda found: f"'{unescape_ansi(found[1])}'", line).replace("\\", "")
        readings = line.replace("'", "").replace('"', "") + "\n" + line
        for piece in dict.fromkeys(re.split(r"""[;&|()`\n"']""", readings)):
            words = [word for each in piece.split() for word in expand_word(each)]
            if words:
                self.found.append(Command(words, folders, is_guess=True))
                wrapping = unwrap(words, None)
                if wrapping.own is not words or wrapping.is_unclear or wrapping.commands or "=" in words[0].text:
                    self._guess_tails(words, folders)

    def _guess_tails(self, words: Sequence[Word], folders: Folders) -> None:
        for start in range(1, min(len(words), 2 * MAX_WRAPPERS)):
            self.found.append(Command(words[start : start + 32], folders, is_guess=True))


def _change_folder(words: Sequence[Word], folders: Folders) -> Folders:
    match words:
        case [Word("cd")]:
            return frozenset({HOME})
        case [Word("cd"), target] if target.is_literal and not target.text.startswith("-"):
            paths = {join(folder, target.text) for folder in folders}
            # Bash takes `..` from the text, and follows links instead when that fails.
            paths |= {normpath(path) for path in paths if UNKNOWN not in path}
            if len(paths) <= MAX_FOLDERS:
                return frozenset(paths)
    return frozenset({UNKNOWN})
