"""Markdown from people and models, as safe HTML."""

from functools import lru_cache

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED_CHARACTERS = 20_000
_formatter = HtmlFormatter(nowrap=True)
_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"},
    attributes={"a": {"href", "title"}, "span": {"class"}, "ol": {"start"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


@lru_cache(maxsize=128)
def _find_lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def highlight_code(code: str, language: str, attributes: str = "") -> str:
    """Escaped and marked up, or empty where we leave it plain."""
    lexer = _find_lexer(language) if language and len(code) <= MAX_HIGHLIGHTED_CHARACTERS else None
    return highlight(code, lexer, _formatter) if lexer else ""


def show_code(code: str, language: str) -> SafeString:
    """For review. Invisible and direction-changing characters could disguise it, so they are spelt out."""
    if not code.replace("\n", "").replace("\t", "").isprintable():
        code = "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in code)
    return mark_safe(highlight_code(code, language) or escape(code))


def build_parser() -> MarkdownIt:
    # An image would make each reader's browser call an address of the writer's choice, so it stays a link.
    options = {"html": False, "breaks": True, "highlight": highlight_code}
    parser = MarkdownIt("gfm-like", options).disable("image")
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False})  # `setup.py` is a file, not a site in Paraguay.
    return parser


def sanitise(html: str) -> SafeString:
    return mark_safe(_cleaner.clean(html))


_parser = build_parser()


def render_markdown(text: str) -> SafeString:
    return sanitise(_parser.render(text))
