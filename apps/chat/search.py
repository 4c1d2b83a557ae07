"""Full-text search that ignores case and accents, and finds text in scripts that have no spaces."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from django.contrib.postgres.search import SearchQueryField
from django.db.models import BooleanField, Func, QuerySet, Value
from django.db.models.functions import Cast

from apps.chat.models import MAX_MESSAGE_CHARACTERS, Attachment, Message
from apps.core.text import shorten

# Thai and Lao, kana, Han and Hangul. These are indexed by single characters and by pairs.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
WORD = re.compile(f"([{UNSPACED}]+)|([^\\W_{UNSPACED}]+)")
ACCENTS = re.compile("[\u0300-\u036f]")
UNDECOMPOSED = str.maketrans("đðøłı", "ddoli")
MAX_WORD = 40
MAX_TERMS = 32


def fold(text: str) -> str:
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).translate(UNDECOMPOSED)


def _split(text: str, *, for_index: bool) -> Iterator[str]:
    for run, word in WORD.findall(fold(text[:MAX_MESSAGE_CHARACTERS])[:MAX_MESSAGE_CHARACTERS]):
        if word:
            yield word[:MAX_WORD]
        yield from map("".join, pairwise(run))
        if for_index or len(run) == 1:
            yield from run


def index_words(text: str) -> str:
    """A `tsvector` literal. Its words hold only letters and digits, so they need no quoting."""
    return " ".join(set(_split(text, for_index=True)))


def index_message(text: str, attachments: Iterable[Attachment]) -> str:
    return index_words(" ".join([*(each.name for each in attachments), text]))


def search_messages(messages: QuerySet[Message], query: str) -> QuerySet[Message]:
    """Newest first. Every word must occur; the last may be only the start of one."""
    terms = list(dict.fromkeys(_split(query[:500], for_index=False)))[:MAX_TERMS]
    if not terms:
        return messages.none()
    literal = " & ".join(terms) + (":*" if len(terms[-1]) > 2 else "")
    # A cast, since PostgreSQL's own parser would split the words differently from `index_words`.
    wanted = Cast(Value(literal), SearchQueryField())
    matches = Func("words", wanted, template="(%(expressions)s)", arg_joiner=" @@ ", output_field=BooleanField())
    return messages.filter(matches).order_by("-id")


def find_excerpt(text: str, query: str) -> str:
    """From a little before the first word that matches."""
    first = next(_split(query, for_index=False), "")
    folded = fold(text)
    place = max(folded.find(first), 0) * len(text) // max(len(folded), 1)
    start = max(0, place - 80)
    return ("…" if start else "") + shorten(text[start:], 260)
