"""What a command does, and the files that its arguments could name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from apps.policy.words import (
    UNKNOWN,
    Word,
    has_option,
    is_option,
)


class Kind(Enum):
    READS = auto()
    EVERYDAY = auto()
    DELETES = auto()
    CHANGES_SYSTEM = auto()
    # Runs code that is written in the command itself, which no rule can see into.
    INLINE = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Effect:
    kind: Kind
    reads: Sequence[Word] = ()
    writes: Sequence[Word] = ()
    # Whether it reaches everything below a folder that it names.
    descends: bool = False


def may_have(words: Sequence[Word], options: str) -> bool:
    return bool(options) and (has_option(words, options) or may_hide_option(words))


def may_hide_option(words: Sequence[Word]) -> bool:
    """A file can be named like an option, and a bare glob would pass it on."""
    return any(word.is_glob and word.text[0] in "*?[-" for word in words)


def list_files(words: Sequence[Word]) -> list[Word]:
    """Every argument, or value in one, that could name a file."""
    files, takes_options = [], True
    for word in words:
        if UNKNOWN in word.text or not (takes_options and is_option(word)):
            files.append(word)
        elif word.text == "--":
            takes_options = False
        elif not word.text.startswith("--") and (found := re.search(r"(?<=f)\w*[./].*|[./].+", word.text)):
            files.append(Word(found[0], word.is_glob))
        if found := re.fullmatch(r"[\w-]+=(.+)", word.text):
            files.append(Word(found[1], word.is_glob))
    return files
