from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.chat.mentions import parse_message

PIECES = [
    *("<script>", "</script>", "<img src=x onerror=a>", "[a](", "![a](", "javascript:a", "data:text/html,a", ")", '"'),
    *(
        "```",
        "```html\n",
        '```" onload="a\n',
        "`",
        "\n",
        "> ",
        "|a|\n|:-:|\n",
        "@be",
        "&lt;",
        "<",
        ">",
        "http://a.b/",
        " ",
    ),
]


class Checker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in {"script", "img", "style", "iframe", "form", "svg"}
        for name, value in attributes:
            assert name in {"href", "title", "class", "start", "target", "rel"}
            assert name != "href" or not value.lower().startswith(("javascript:", "data:"))


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join))
def test_no_text_becomes_active_markup(text):
    Checker().feed(parse_message(text).render({"be"}))


def test_code_is_highlighted_and_known_mentions_are_marked():
    html = parse_message("@be, @who\n```python\ndef f(): pass\n```").render({"be"})
    assert '<span class="mention">@be</span>, @who' in html
    assert '<span class="k">def</span>' in html


@pytest.mark.parametrize(
    "text",
    [
        "@be",
        "@BE!",
        "交给@be处理",
        "**@be**",
        "_@be_",
        "(@be)",
        "[@be]",
        "@be's",
        "hi,@be.",
        "＠be",
        "Chào @be ạ",
        "- @be: go",
        "@be-",
        "~~@be~~",
    ],
)
def test_a_mention_is_found(text):
    assert parse_message(text).mentioned == ["be"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "a@be.com",
            "张@be.com",
            "a_@be.com",
            "josé@be.com",
            "@best",
            "@be-two",
            "@bé",
            "@beé",
            "@be/package",
            "\\@be",
        ),
        *(
            "`@be`",
            "```\n@be\n```",
            "    @be",
            "> @be",
            "> > @be",
            "[@be](https://a.b)",
            "https://a.b/@be",
            "site.com/@be",
            "site.com/a?b=@be",
        ),
    ],
)
def test_what_only_looks_like_a_mention_is_not(text):
    assert "be" not in parse_message(text).mentioned


def test_a_cc_line_is_kept_apart():
    parsed = parse_message("@a do it\n**CC:** @b, @a\nthen @c")
    assert (parsed.mentioned, parsed.copied) == (["a", "c"], ["b"])


@given(st.text(st.characters(categories=["Lo", "Zs"], min_codepoint=0x2E80), max_size=6))
def test_a_mention_works_inside_any_script(around):
    assert parse_message(f"{around}@be{around}").mentioned == ["be"]
