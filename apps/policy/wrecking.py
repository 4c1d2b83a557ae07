"""The few commands that no autonomy and no rule allows."""

import re
from collections.abc import Sequence
from posixpath import join, normpath

from apps.policy.words import HOME, Word, get_program, has_option, is_option, join_words

_DISK = re.compile(r"/+dev/(sd|hd|vd|xvd|nvme|mmcblk|dm-|md\d|mapper/|disk/|k?mem$).*|/+proc/sysrq-trigger")
_VITAL = re.compile(rf"/*(bin|boot|dev|etc|home|lib|lib64|opt|proc|root|sbin|sys|usr|var|{HOME[1:]})?(/\*)?")
_FORK_BOMB = re.compile(r"(?<![\w:.])([\w:.]{1,40})(?:\(\))?\{\1\|\1&")


def is_disk(path: str) -> bool:
    return bool(_DISK.fullmatch(normpath(path)))


def is_fork_bomb(line: str) -> bool:
    return bool(_FORK_BOMB.search(re.sub(r"\bfunction\s|\s", "", line.replace("\n", ";"))))


def wrecks_machine(words: Sequence[Word], folders: frozenset[str]) -> bool:
    program, rest = get_program(words), words[1:]

    def names_vital_folder(among: Sequence[Word]) -> bool:
        paths = (join(folder, word.text) for word in among if not is_option(word) for folder in folders)
        return any(_VITAL.fullmatch(normpath(path)) for path in paths)

    match program.partition(".")[0]:
        case "mkfs" | "mke2fs" | "mkswap" | "wipefs" | "blkdiscard" | "shutdown" | "reboot" | "halt" | "poweroff":
            return program.startswith("mkfs") or "." not in program
        case "systemctl" | "init" | "telinit":
            return any(word.text in ("reboot", "halt", "poweroff", "0", "6") for word in rest[:1])
        case "rm" | "chmod" | "chown" | "chgrp":
            return has_option(rest, "-r -R --recursive") and names_vital_folder(rest)
        case "find":
            return Word("-delete") in rest and names_vital_folder(rest[:1])
        case "dd":
            return any(word.text.startswith("of=") and is_disk(word.text[3:]) for word in rest)
        case "shred" | "tee" | "cp":
            return any(is_disk(word.text) for word in rest)
        case "kill":
            return join_words(rest[1:][-1:]) == "-1"
    return False
