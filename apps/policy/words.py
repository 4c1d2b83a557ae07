"""Turns the pieces of a shell word into the arguments that a program would receive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

HOME = "/home/worker"
# Stands for text that only running the line would tell. No real argument can hold it.
UNKNOWN = "\0"
# The same, unquoted, so that it may become several arguments.
UNKNOWN_WORDS = "\1"
MAX_EXPANSIONS = 64

# Quoted characters hide among the surrogates, which no valid text holds, until expansion is over.
_HIDE = {ord(each): 0xD800 + ord(each) for each in "{},*?[]~."}
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()} | {ord(UNKNOWN_WORDS): ord(UNKNOWN)}
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_ANSI_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|.)", re.S)
_ANSI_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


@dataclass(frozen=True)
class Word:
    text: str
    is_glob: bool = False
    splits: bool = False

    @property
    def is_literal(self) -> bool:
        return not self.is_glob and UNKNOWN not in self.text


ANY_WORDS = Word(UNKNOWN, splits=True)


def join_words(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def hide_quoted(text: str) -> str:
    return text.translate(_HIDE)


def unescape_bare(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: hide_quoted(found[1].strip("\n")), text, flags=re.S)


def unescape_quoted(text: str) -> str:
    return re.sub(r'\\([$`"\\\n])', lambda found: found[1].strip("\n"), text)


def unescape_ansi(text: str) -> str:
    def decode(found: re.Match[str]) -> str:
        escape = found[1]
        if escape[0] in "01234567":
            code = int(escape, 8)
        elif len(escape) > 1:
            code = int(escape[1:], 16)
        else:
            return _ANSI_LETTERS.get(escape, UNKNOWN)
        return chr(code) if 1 < code < 128 else UNKNOWN

    return _ANSI_ESCAPE.sub(decode, text)


def expand_word(text: str) -> list[Word]:
    """`text` has had its quotes removed and what they held hidden."""
    done: list[str] = []
    ahead = [text]
    while ahead:
        each = ahead.pop()
        if not (found := _BRACES.search(each)):
            done.append(each)
            continue
        ahead += [each[: found.start()] + choice + each[found.end() :] for choice in reversed(found[1].split(","))]
        if len(text) > 1000 or len(done) + len(ahead) > MAX_EXPANSIONS:
            return [ANY_WORDS]
    return [_finish(each) for each in done if each or not text]


def _finish(text: str) -> Word:
    braced = text.partition("{")[2].rpartition("}")[0]
    if ".." in braced or "," in braced:
        text = text.partition("{")[0] + UNKNOWN_WORDS
    if text.startswith("~"):
        user, slash, rest = text[1:].partition("/")
        text = (UNKNOWN if user else HOME) + slash + rest
    is_glob = "*" in text or "?" in text or "]" in text.partition("[")[2]
    return Word(text.translate(_SHOW), is_glob, UNKNOWN_WORDS in text)


def is_option(word: Word) -> bool:
    return word.text.startswith("-") and word.text != "-"


def has_option(words: Sequence[Word], options: str) -> bool:
    """Whether one of the space-separated `options` is given: alone, in a bundle such as -rf, or abbreviated."""
    wanted = options.split()
    for word in filter(is_option, words):
        name = word.text.partition("=")[0]
        if name.startswith("--"):
            if name != "--" and any(option.startswith(name) for option in wanted):
                return True
        elif any(option == name or (len(option) == 2 and option[1] in name[1:]) for option in wanted):
            return True
    return False


def get_program(words: Sequence[Word]) -> str:
    return words[0].text.rpartition("/")[2]


def is_installed(name: Word) -> bool:
    """False for `./ls`, which may be anything."""
    folder, slash, _ = name.text.rpartition("/")
    return not slash or folder in ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin")


def split_git(words: Sequence[Word]) -> tuple[Sequence[Word], Sequence[Word]]:
    """Git's own options, and the subcommand with its arguments."""
    valued = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
    at = 1
    while at < len(words) and is_option(words[at]):
        at += 2 if words[at].text in valued else 1
    return words[1:at], words[at:]
