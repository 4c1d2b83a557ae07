"""What a git command does."""

import re
from collections.abc import Sequence
from itertools import pairwise

from apps.policy.effects import Effect, Kind, list_files, may_have
from apps.policy.words import (
    Word,
    has_option,
    is_option,
    join_words,
    split_git,
)

_GIT_READS = {"status", "diff", "log", "show", "blame", "shortlog", "describe", "grep", "ls-files", "ls-tree"}
_GIT_READS |= {"rev-parse", "rev-list", "merge-base", "cat-file", "show-ref", "check-ignore"}
_GIT_LISTS = re.compile(
    r"(branch|tag|remote)( (-[arvl]+|--(all|list|show-current|merged|no-merged)))*"
    r"|(branch|tag)( -[ar])? (-l|--(list|contains|merged|no-merged)) \w\S*|remote get-url \w+"
    r"|config (--get )?\w+\.[\w.-]+|stash (list|show)|worktree list|reflog"
)
# Local work, each with the options that would lose work or history.
_GIT_EVERYDAY = dict.fromkeys(("add", "merge", "cherry-pick", "revert", "stash"), "") | {
    "branch": "-d -D -M -C -f --delete --force",
    "checkout": "-f -B -p --force --patch --ours --theirs",
    "commit": "--amend",
    "mv": "-f --force",
    "reset": "--hard --merge --keep --soft",
    "restore": "-W --worktree",
    "switch": "-f -C --force-create --discard-changes",
    "tag": "-d -f --delete --force",
}


def describe_git(words: Sequence[Word]) -> Effect:
    own, command = split_git(words)
    name, rest = join_words(command[:1]), command[1:]
    folders = [after for before, after in pairwise(own) if before.text == "-C"]
    if name in ("commit", "stash", "merge", "tag"):
        rest = _drop_messages(rest)
    files = list_files(rest)
    # HEAD:path names a file too.
    files += [Word(word.text.partition(":")[2]) for word in files if re.match(r"[\w~^/-]*:[^/]", word.text)]
    files = folders + [Word(_join_path(folders, word.text), word.is_glob) for word in files]
    settings = [word.text for word in own if not is_option(word) and word not in folders[:8]]
    if (
        any(not each.startswith(("user.", "color.")) for each in settings if "=" in each)
        or has_option(own, "--config-env --exec-path")
        or (name == "rebase" and has_option(rest, "-x --exec"))
        or join_words(command[:2]) in ("submodule foreach", "bisect run")
        or (name == "config" and any(word.text.lower().startswith("alias.") for word in rest))
    ):
        return Effect(Kind.INLINE, files)
    if name in ("clean", "rm") and not (name == "rm" and Word("--cached") in rest):
        return Effect(Kind.DELETES, writes=files or [Word(".")], descends=True)
    is_plain = len(folders) < 2 and all(word.text in ("-C", "--no-pager") or word in folders for word in own)
    if not is_plain or may_have(rest, "-O --output --ext-diff --open-files-in-pager --pathspec-from-file --help"):
        return Effect(Kind.OTHER, files)
    if name in _GIT_READS or _GIT_LISTS.fullmatch(join_words(command)):
        return Effect(Kind.READS, files)
    kind = Kind.EVERYDAY if name in _GIT_EVERYDAY and not _loses_work(name, rest) else Kind.OTHER
    return Effect(kind, files, files if name in ("mv", "restore") else ())


def _join_path(folders: Sequence[Word], path: str) -> str:
    return path if path.startswith("/") or not folders else f"{folders[-1].text}/{path}"


def _loses_work(name: str, rest: Sequence[Word]) -> bool:
    texts = [word.text for word in rest]
    return has_option(rest, _GIT_EVERYDAY[name]) or {
        "checkout": texts[:1] != ["-b"] and texts[:2] != ["-q", "-b"],
        "reset": texts[:1] not in ([], ["--"], ["HEAD"]),
        "restore": "--staged" not in texts,
        "stash": "drop" in texts or "clear" in texts,
    }.get(name, False)


def _drop_messages(words: Sequence[Word]) -> list[Word]:
    kept: list[Word] = []
    is_message = False
    for word in words:
        if not is_message or word.splits or word.is_glob or is_option(word):
            kept.append(word)
        is_message = not is_message and word.text in ("-m", "-am", "-qm", "--message")
    return kept
