"""What well-known programs do."""

import re
from collections.abc import Sequence
from itertools import pairwise

from apps.policy.effects import Effect, Kind, list_files, may_have, may_hide_option
from apps.policy.git import describe_git
from apps.policy.words import (
    Word,
    get_program,
    has_option,
    is_installed,
    is_option,
    join_words,
)

_NO_FILES = re.compile(
    "echo|printf|pwd|true|false|:|sleep|seq|basename|dirname|which|type|whoami|id|uname|nproc|tr|exit|wait|break"
    "|continue|export|unset|read"
)
# Not yarn, pnpm, cargo or go, which a file in the checkout can point at another program.
_ASKS_VERSION = re.compile(r"(git|python[\d.]*|node|npm|ruby|make|gcc|uv) --version|(node|npm|ruby) -v|python[\d.]* -V")
# Programs that only read, each with the options that make it write, run something, or read files that it does not name.
_READERS = dict.fromkeys(("cat", "head", "tail", "cut", "nl", "tac", "rev", "paste", "comm", "cmp", "od", "stat"), "")
_READERS |= dict.fromkeys(("realpath", "readlink", "column", "fold", "cd", "test", "[", "[["), "")
_READERS |= dict.fromkeys(("grep", "egrep", "fgrep"), "-R --dereference-recursive")
_READERS |= dict.fromkeys(("md5sum", "sha1sum", "sha256sum"), "-c --check")
_READERS |= {
    "date": "-s --set",
    "diff": "-r --recursive",
    "du": "-L --dereference --files0-from",
    "file": "-C -f --compile --files-from",
    "find": "-L -follow -fprint -fprint0 -fprintf -fls -files0-from -exec -execdir -ok -okdir",
    "jq": "-L",
    "ls": "-L --dereference",
    "rg": "-L -z --pre --follow --search-zip --hostname-bin",
    "sort": "-o -T --output --compress-program --temporary-directory --files0-from",
    "tree": "-o -l -R",
    "uniq": "",
    "wc": "--files0-from",
}
_SEARCHERS = {"grep", "egrep", "fgrep", "rg"}
_WRITERS = {"mkdir": "", "touch": "", "tee": "", "mv": "-t --target-directory"}
_WRITERS["cp"] = "-t -s -l -L --target-directory --symbolic-link --link --dereference --parents"
_DELETERS = {"rm", "rmdir", "unlink", "shred"}
_SYSTEM = re.compile(
    "sudo|doas|su|pkexec|apt|apt-get|dpkg|yum|dnf|apk|pacman|snap|systemctl|service|u?mount|chown|chgrp|passwd|crontab"
    "|(user|group)(add|del|mod)|iptables|nft|ufw|sysctl|modprobe|insmod|rmmod|swapon|swapoff|fdisk|parted"
)
_CHECKERS = "pytest|unittest|mypy|ruff|black|isort|flake8|pylint|pyright"
_EVERYDAY = re.compile(
    rf"({_CHECKERS}|tox|tsc|eslint|prettier|jest|vitest|make|mvn|gradle|gofmt|rustfmt|rspec|rubocop|shellcheck|ctest"
    rf"|node --test|python[\d.]* (-[Bu] )?(-m ({_CHECKERS}|py_compile|compileall)|manage\.py (test|check))"
    r"|(npm|pnpm|yarn|bun) (-r |(--prefix|--filter|-w|workspace) [\w@][\w@/.-]* )?(test|run|ci|build|lint|typecheck)"
    r"|cargo (build|check|test|clippy|fmt|doc|bench)|go (build|test|vet|fmt)|dotnet (build|test))( |$)"
)
_PROJECT_TOOL = re.compile(r"(\./)?(\.?venv/bin|node_modules/\.bin)/([\w.-]+)|\./(gradle|mvn)w")
_RISKY_ARGUMENT = re.compile(r"--?(eval|exec|toolexec|vettool|config=?$|script-shell|node-options)|publish|deploy")
_INLINE_OPTIONS = {"python": "-c", "node": "-e -p --eval --print", "perl": "-e -E", "ruby": "-e", "php": "-r"}
_INLINE_OPTIONS |= {"bun": "-e -p --eval --print", "lua": "-e", "make": "-E --eval"}
_SED_ADDRESS = r"(?:\d+|\$|/(?:[^/\\\[\n]|\\.|\[[^]/\n]+\])*/)"
_SED_SCRIPT = re.compile(
    rf"(?:(?:{_SED_ADDRESS}(?:,\+?{_SED_ADDRESS})?)?"
    r"(?:[pdq=]|s([/|#,])(?:(?!\1)[^\\\[\n]|\\.|\[(?:(?!\1)[^]\n])+\])*\1(?:(?!\1)[^\\\n]|\\.)*\1[gipI\d]*)(?:; *|\Z))+"
)


def describe(words: Sequence[Word]) -> Effect:
    program, rest = get_program(words), words[1:]
    if program in _DELETERS or (program == "find" and Word("-delete") in rest):
        return Effect(Kind.DELETES, writes=list_files(rest), descends=True)
    if _SYSTEM.fullmatch(program):
        return Effect(Kind.CHANGES_SYSTEM, list_files(rest))
    if _is_inline(program, rest):
        return Effect(Kind.INLINE, list_files(rest))
    if tool := _PROJECT_TOOL.fullmatch(words[0].text):
        return _describe_build(tool[3] or tool[4], rest)
    effect = _describe_installed(program, words)
    return effect if is_installed(words[0]) else Effect(Kind.OTHER, effect.reads, effect.writes, effect.descends)


def _describe_installed(program: str, words: Sequence[Word]) -> Effect:
    rest = words[1:]
    if _NO_FILES.fullmatch(program) or _ASKS_VERSION.fullmatch(f"{program} {join_words(rest)}"):
        return Effect(Kind.READS)
    if program == "set" and re.fullmatch(r"(-[euxo]+ ?|pipefail ?)+", join_words(rest)[:100]) and len(rest) < 5:
        return Effect(Kind.READS)
    if program in ("source", ".") and re.fullmatch(r"(\./)?\.?venv/bin/activate", join_words(rest)):
        return Effect(Kind.EVERYDAY, rest)
    if program == "git":
        return describe_git(words)
    if program == "sed":
        return _describe_sed(rest)
    if program in ("awk", "gawk", "mawk"):
        is_plain = all(word.text.startswith("-F") for word in rest if is_option(word))
        return Effect(Kind.READS if is_plain else Kind.OTHER, _drop_script([w for w in rest if not is_option(w)]))
    if program in _READERS:
        return _describe_reader(program, rest)
    files = list_files(rest)
    if program in _WRITERS:
        kind = Kind.OTHER if may_have(rest, _WRITERS[program]) else Kind.EVERYDAY
        if program != "cp" or kind is Kind.OTHER or (rest and is_option(rest[-1])):
            return Effect(kind, files, files + _list_copies(program, files), descends=program in ("cp", "mv"))
        return Effect(kind, files[:-1], files[-1:] + _list_copies(program, files), descends=True)
    if program in ("dd", "truncate", "chmod", "ln", "install", "rsync", "patch"):
        return Effect(Kind.OTHER, files, files)
    return _describe_build(program, rest)


def _list_copies(program: str, files: list[Word]) -> list[Word]:
    """Where the files land if the last one is a folder."""
    sources = files[:-1] if program in ("cp", "mv") else []
    names = [(each.text.rstrip("/").rpartition("/")[2], each.is_glob) for each in sources]
    # `folder/.` stands for all that it holds, which could include a .git.
    return [Word(f"{files[-1].text}/{name}", is_glob or name == ".") for name, is_glob in names]


def _describe_build(program: str, rest: Sequence[Word]) -> Effect:
    is_everyday = _EVERYDAY.match(f"{program} {join_words(rest[:3])}") and not any(
        _RISKY_ARGUMENT.match(word.text) or (program == "make" and re.match(r"[^-].*=|install$", word.text))
        for word in rest
    )
    return Effect(Kind.EVERYDAY if is_everyday else Kind.OTHER, list_files(rest))


def _describe_reader(program: str, rest: Sequence[Word]) -> Effect:
    files, risky = list_files(rest), _READERS[program]
    if program == "find":
        acts = any(word.text in risky.split() for word in rest) or may_hide_option(rest)
    elif program in ("wc", "ls", "du", "grep", "egrep", "fgrep"):
        # No option of theirs writes or runs anything, so a glob that matched one would do little.
        acts = has_option(rest, risky)
    else:
        acts = may_have(rest, risky) or (program == "uniq" and (len(files) > 1 or any(w.is_glob for w in files)))
    if acts:
        return Effect(Kind.OTHER, files, () if program in _SEARCHERS else files, descends=program in _SEARCHERS)
    if program in _SEARCHERS:
        options, operands = _split_search(program, rest)
        if not has_option(options, "-e -f --regexp --files --ignore-file --exclude-from"):
            files = [*_drop_script(operands), *list_files(options)]
        elif Word("-e") in options and not (has_option(options, "-f") or any(w.text[:2] == "--" for w in options)):
            files = [*(operands or [Word(".")]), *list_files(options)]
        elif len(files) < 2:
            files.append(Word("."))
        descends = program == "rg" or has_option(rest, "-r -d --recursive --directories")
        return Effect(Kind.READS, files or [Word(".")], descends=descends)
    if program == "cd" and (not rest or rest[0].text.startswith("-")):
        return Effect(Kind.OTHER)
    return Effect(Kind.READS, files)


def _split_search(program: str, rest: Sequence[Word]) -> tuple[list[Word], list[Word]]:
    """The options and the operands, without the plain values of short options, as in `-A 3` or `-t py`."""
    letters = "ABCEMTdefgjmrt" if program == "rg" else "ABCDXdefm"
    options: list[Word] = []
    operands: list[Word] = []
    is_value = may_be_value = False
    for at, word in enumerate(rest):
        if is_value and word.is_literal:
            is_value = False
            continue
        if word.text == "--":
            # After a long option it may be only a value, and then any word could be a file.
            return options, [*[Word("")] * may_be_value, *operands, *rest[at + 1 :]]
        (options if is_option(word) else operands).append(word)
        is_value = not may_be_value and bool(re.fullmatch(f"-[^-{letters}]*[{letters}]", word.text))
        may_be_value = word.text.startswith("--") and "=" not in word.text
    return options, operands


def _describe_sed(rest: Sequence[Word]) -> Effect:
    options = {word.text for word in rest if is_option(word)}
    files = _drop_script([word for word in rest if not is_option(word)])
    if not all(re.fullmatch(r"-[nErsz]*(i(\.\w+)?)?|-e|--in-place", option) for option in options):
        return Effect(Kind.INLINE, list_files(rest), files)
    scripts = [after for before, after in pairwise(rest) if before.text == "-e"]
    if scripts:
        files = [word for word in rest if not is_option(word) and word not in scripts[:8]]
    scripts = scripts or [word for word in rest if not is_option(word)][:1]
    is_plain = all(word.is_literal and len(word.text) < 1000 and _SED_SCRIPT.fullmatch(word.text) for word in scripts)
    writes = files if has_option(rest, "-i --in-place") else []
    if not is_plain or may_hide_option(rest):
        return Effect(Kind.INLINE, files, writes)
    return Effect(Kind.EVERYDAY if writes else Kind.READS, files, writes)


def _is_inline(program: str, rest: Sequence[Word]) -> bool:
    if program in ("awk", "gawk", "mawk"):
        return any(not word.is_literal or _awk_acts(word.text) for word in rest)
    if program in ("printf", "wait"):
        # With these options they set a variable, and a variable's name can hold a command.
        return bool(rest) and bool(re.match(r"-[^-]|\0", rest[0].text))
    if program in ("test", "[", "[["):
        is_arithmetic = program == "[[" and any(re.fullmatch("-(eq|ne|[lg][te])", word.text) for word in rest)
        return is_arithmetic or Word("-v") in rest or (program != "[[" and any(word.splits for word in rest))
    if not (options := _INLINE_OPTIONS.get(program.rstrip("0123456789."))):
        return False
    texts = [word.text for word in rest]
    own = rest[: texts.index("-m")] if "-m" in texts and program.startswith("python") else rest
    is_fed = all(is_option(word) for word in rest) and not {"--version", "-V", "-v", "--test"} & {*texts}
    return has_option(own, options) or (program != "make" and (is_fed or "-" in texts or "/dev/stdin" in texts))


def _awk_acts(script: str) -> bool:
    """Before any `print`, a > compares and a | means "or"."""
    return bool(re.search("system|getline|ARGV|@", script) or re.search("[>|]", script.partition("print")[2]))


def _drop_script(operands: list[Word]) -> list[Word]:
    return operands[1:] if operands and operands[0].is_literal else operands
