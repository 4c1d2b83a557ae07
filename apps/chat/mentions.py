"""Finds @mentions in Markdown, where a reader would see them: never in code, quotes, links or addresses."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.html import escape
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from apps.core.markdown import build_parser, sanitise

EVERYONE = "all"
MENTION = re.compile(
    r"""
    (?<![A-Za-z0-9\u00C0-\u024F\u1E00-\u1EFF@])  # Part of a Latin word. Other scripts need no space.
    [@＠] (?P<handle> [A-Za-z0-9] (?: [A-Za-z0-9_-]* [A-Za-z0-9] )? )
    (?! [_-]* [A-Za-z0-9] | [\u00C0-\u024F\u1E00-\u1EFF\u0300-\u036F] | /[A-Za-z] )  # A longer word, or @scope/package.
    """,
    re.VERBOSE,
)
DOMAIN_ENDING = re.compile(r"\.[a-z]{2,}\b")
COPY_LINE = re.compile(r"\s*cc\s*[:：]", re.IGNORECASE)


@dataclass
class Parsed:
    """Handles are in lower case and in order. `copied` are those named only on a `cc:` line."""

    tokens: Sequence[Token] = ()
    mentioned: list[str] = field(default_factory=list)
    copied: list[str] = field(default_factory=list)

    def render(self, known: Collection[str]) -> str:
        return sanitise(_parser.renderer.render(self.tokens, _parser.options, {"known": {EVERYONE, *known}}))


def parse_message(text: str) -> Parsed:
    env: dict[str, Any] = {"mentioned": {}, "copied": {}}
    tokens = _parser.parse(text, env)
    return Parsed(tokens, list(env["mentioned"]), [name for name in env["copied"] if name not in env["mentioned"]])


def _mark_mentions(state: StateCore) -> None:
    quotes = 0
    for block in state.tokens:
        quotes += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        if block.children and not quotes and ("@" in block.content or "＠" in block.content):
            block.children = list(_split_inline(block.children, state.env))


def _split_inline(tokens: list[Token], env: Any) -> Iterator[Token]:
    links, line_start = 0, ""
    for token in tokens:
        links += {"link_open": 1, "link_close": -1}.get(token.type, 0)
        line_start = "" if token.type.endswith("break") else (line_start + token.content)[:12]
        if token.type != "text" or links:
            yield token
            continue
        done = 0
        for match in MENTION.finditer(token.content):
            if not _is_address(match):
                env["copied" if COPY_LINE.match(line_start) else "mentioned"][match["handle"].lower()] = True
                yield Token("text", "", 0, content=token.content[done : match.start()])
                yield Token("mention", "", 0, content=match[0])
                done = match.end()
        yield Token("text", "", 0, content=token.content[done:])


def _is_address(match: re.Match) -> bool:
    """What the pattern lets through of 张@be.com, a_@be.com or site.com/@be."""
    before = match.string[max(0, match.start() - 64) : match.start()]
    if re.search(r"\.[a-z]{2,}/([!-~]*[/=?&#])?\Z", before):
        return True
    return bool(re.search(r"[\w.+-]\Z", before[-1:]) and DOMAIN_ENDING.match(match.string, match.end()))


def _render_mention(renderer: object, tokens: Sequence[Token], index: int, options: object, env: Any) -> str:
    text = tokens[index].content
    return f'<span class="mention">{escape(text)}</span>' if text[1:].lower() in env["known"] else escape(text)


_parser = build_parser()
_parser.core.ruler.before("text_join", "mentions", _mark_mentions)  # Until then, an escaped \@ is a token apart.
_parser.add_render_rule("mention", _render_mention)
