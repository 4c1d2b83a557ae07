"""Parses shell text, and spots the places where the parser and bash part ways."""

import re
from itertools import pairwise
from time import thread_time

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from apps.policy.steps import TooComplex

MAX_PIPES = 1000
MAX_PARSE_SECONDS = 0.1
MAX_REPAIRS = 4
_CHUNK = 256
_LINE_END = re.compile(rb"(?<!\\)[ \t]*(\n)[ \t\n]*")
_BASH = Language(tree_sitter_bash.language())
_HEREDOC_START = re.compile(rb"""<<-?\s*('(?:\\.|[^'])*|"(?:\\.|[^"])*|(?:\\.|\S)*)""", re.S)
_ESCAPE = re.compile(r"\\[^\n]")
_EXPANSION = re.compile(r"`|\$[\w({\[@*#?!$\\-]")
_VARIABLE = re.compile(r"\$\w+|\$\{\w+\}")


def parse_shell(source: bytes) -> tuple[bytes, Node]:
    """The tree, and the text that it is of: `source`, with `;` for any line end that the parser would miss."""
    root = _parse(source)
    for _ in range(MAX_REPAIRS):
        if source.count(b"|") < 2 or b"\n" not in source or not (missed := _find_missed_line_ends(source, root)):
            break
        repaired = bytearray(source)
        for at in missed:
            repaired[at] = ord(";")
        source = bytes(repaired)
        root = _parse(source)
    return source, root


def _find_missed_line_ends(source: bytes, root: Node) -> list[int]:
    """After a pipeline of three commands, the parser can take the next line for more arguments."""
    missed, ahead = [], [root]
    while ahead:
        node = ahead.pop()
        if node.type in ("command", "file_redirect", "redirected_statement"):
            for left, right in pairwise(node.children):
                found = _LINE_END.fullmatch(source, left.end_byte, right.start_byte)
                if found and left.is_named and left.type not in ("comment", "heredoc_redirect"):
                    missed.append(found.start(1))
        # There, a line end starts the here-document.
        if node.type != "heredoc_redirect":
            ahead += node.named_children
    return missed


def _parse(source: bytes) -> Node:
    # The parser is quadratic in a pipeline's length, and keeps open here-documents in a buffer of 1 KB.
    if source.count(b"|") > MAX_PIPES or sum(len(each) + 10 for each in _HEREDOC_START.findall(source)) > 900:
        raise TooComplex
    deadline = thread_time() + MAX_PARSE_SECONDS

    # Recovering from errors can be quadratic too, and running out of input stops it.
    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + _CHUNK] if thread_time() < deadline else b""

    tree = Parser(_BASH).parse(source if len(source) <= _CHUNK else read)
    if thread_time() >= deadline:
        raise TooComplex
    return tree.root_node


def hides_expansion(text: str) -> bool:
    """Whether bash would expand something in what the parser took for plain text."""
    return bool(_EXPANSION.search(_ESCAPE.sub("_", text)))


def is_bare_word(text: str) -> bool:
    return not re.search(r"""[ \t\n;&|<>()'"`\\]""", _ESCAPE.sub("_", text)) and not hides_expansion(text)


def is_quoted_whole(text: str) -> bool:
    """Whether bash would end the `$'…'` string where the parser did."""
    return _ESCAPE.sub("_", text[2:]).find("'") == len(_ESCAPE.sub("_", text[2:])) - 1


def read_heredoc(opener: str, marker: str, after: str) -> tuple[str, bool] | None:
    """The body and whether it is literal, or None if bash would end it elsewhere or run something in it.

    `after` reaches from the line after the marker to the end of the line that the parser took for the last.
    """
    if not (found := re.fullmatch(r"""(['"]?)([\w.-]+)\1""", marker)):
        return None
    lines = [line.lstrip("\t") if opener == "<<-" else line for line in after.split("\n")]
    if lines[-1] != found[2] or any(line.startswith(found[2] + ")") or line == found[2] for line in lines[:-1]):
        return None
    body = "".join(f"{line}\n" for line in lines[:-1])
    if found[1]:
        return body, True
    if "\\\n" in body or hides_expansion(_VARIABLE.sub("_", body)):
        return None
    return body, "$" not in body and "\\" not in body
