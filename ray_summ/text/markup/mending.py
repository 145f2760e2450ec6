"""Mends what typesetting and copying leave in text: hyphens, page breaks, ligatures and footnotes.

Each kind of damage is first looked for with a plain search, so clean text costs almost nothing.
"""

import re
import unicodedata
from collections.abc import Iterator

from ray_summ.text.boundaries import lexicon
from ray_summ.text.markup.pages import page_breaks
from ray_summ.text.markup.runs import Run, Traced, edited
from ray_summ.text.stop_words import STOP_WORDS

_LIGATURES = "ﬀﬁﬂﬃﬄﬅﬆ"
LIGATURES = {ord(each): unicodedata.normalize("NFKC", each) for each in _LIGATURES}
"""For `str.translate`."""
_INVISIBLE = "\N{ZERO WIDTH SPACE}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}\N{SOFT HYPHEN}"
_ODD_CHARACTER = re.compile(rf"\N{{SOFT HYPHEN}}[ \r]*\n\s*|[{_LIGATURES}{_INVISIBLE}]")

# These start with a plain character, which `re` finds far faster than it does a class.
_HYPHEN = re.compile(r"-(?<=[^\W_]-)(?:[ \t\r]*\n\s*| )(?=\w)")
_SPEAKER = re.compile(r"(?:[^\s:]{1,30} ){0,2}[^\s:]{1,30}[:：]")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"[\w-]{1,40}$"), re.compile(r"[\w-]{1,40}")
_CONJUNCTIONS = {"and", "or", "to", "und", "oder", "bzw", "en", "of", "och", "og", "eller", "и"}
_COMMON_WORDS = 10_000

# "x[i]" and "rows[0]" are indices.
_NOTE = r"\[(?<!\b[a-z]\[)(?:[1-9][\d,–\- ]{0,15}|[a-z]|[a-z]+(?: [a-z\d]+){1,2}\??|[a-z]+\?)\]"
_PAGES = r"(?::\s?\d[\d–]*(?=\s+[A-Z]|\[))?"
_CITATION = re.compile(rf"(?:{_NOTE}{_PAGES}){{1,20}}(?=[\s.,;:]|$|[A-Z][a-z ]|[^\x00-\u2e7f])")
_AFTER_PUNCTUATION = re.compile(r"""[^\W\d][.,;:!?]["”’')]?$|[\d"”’)][.,;。，]["”’]?$|[。，]$""")
_FOOTNOTE = re.compile(
    r"""\.(?<=[^\W\d_]{2}\.)["”’)]?(\d{1,3}(?:[,–-]\d{1,3})*)(?=\s+["“]?[A-ZÀ-ÝА-Я]|\s*$)"""
)
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹†‡"
_SUPERSCRIPT = re.compile(rf"""(?<=[.,;!?"”])[{_SUPERSCRIPTS}][{_SUPERSCRIPTS},⁻˒]*""")


def mend(text: str) -> list[Run] | None:
    """None if it needs no mending."""
    mended = None
    for find in _FINDERS:
        if edits := list(find(text)):
            runs = edited(text, sorted(edits, key=lambda edit: edit.start))
            mended = Traced(mended.to_source(runs) if mended else runs)
            text = mended.text
    return mended.runs if mended else None


def needs_mending(text: str) -> bool:
    return any(any(find(text)) for find in _FINDERS)


def _has_any(text: str, characters: str) -> bool:
    return not text.isascii() and any(map(text.__contains__, characters))


def _odd_characters(text: str) -> Iterator[Run]:
    if _has_any(text, _LIGATURES + _INVISIBLE):
        for found in _ODD_CHARACTER.finditer(text):
            yield Run(LIGATURES.get(ord(found[0][0]), ""), *found.span())


def _hyphens(text: str) -> Iterator[Run]:
    """A word that was broken at a line's end is joined, and keeps only a hyphen of its own."""
    own: set[str] = set()
    for found in _HYPHEN.finditer(text):
        start, end = found.span()
        before, after = (
            _WORD_BEFORE.search(text, max(start - 40, 0), start),
            _WORD_AFTER.match(text, end),
        )
        assert before and after
        left, right = before[0].lower(), after[0].lower()
        if right in _CONJUNCTIONS and left + right not in lexicon():  # "pre- and post-war"
            continue
        if not after[0][0].islower() and _SPEAKER.match(text, end):  # Someone was cut off.
            continue
        if found[0] == "- ":  # The line break is gone, so only a known word is safe to join.
            if after[0].islower() and left + right in lexicon() and left not in lexicon():
                yield Run("", start, end)
            continue
        own = own or set(re.findall(r"[\w-]+", text.lower()))
        same_case = after[0][0].islower() or (before[0] + after[0]).isupper()
        broken = same_case and left[-1].isalpha() and not _is_compound(left, right, own)
        yield Run("", start if broken else start + 1, end)


def _is_compound(left: str, right: str, own: set[str]) -> bool:
    """By the text's `own` words, and then by English ones."""
    known = lexicon()
    if f"{left}-{right}" in own or left + right in own:
        return left + right not in own
    halves = left.rpartition("-")[2], right.partition("-")[0]
    common = all(known.get(half, _COMMON_WORDS) < _COMMON_WORDS for half in halves)
    if "-" in left + right:
        return common
    return common and left + right not in known and min(map(len, halves)) > 2


def _citations(text: str) -> Iterator[Run]:
    """Marks such as "[12]" and "[citation needed]", in a text that has one after punctuation."""
    if "[" not in text:
        return
    marks = [
        found.span()
        for found in _CITATION.finditer(text)
        if text[found.start() - 1 : found.start()].strip()
    ]
    if any(_AFTER_PUNCTUATION.search(text, max(start - 3, 0), start) for start, _ in marks):
        yield from (Run("", start, end) for start, end in marks)


def _footnotes(text: str) -> Iterator[Run]:
    """Numbers after a stop. "No.1" and "art.5" are none, so one alone must follow a long word."""
    if _has_any(text, _SUPERSCRIPTS):
        yield from (Run("", *found.span()) for found in _SUPERSCRIPT.finditer(text))
    marks = list(_FOOTNOTE.finditer(text))
    if len(marks) == 1 and _may_count(text, marks[0].end()):
        return
    words = [_WORD_BEFORE.search(text, max(mark.start() - 40, 0), mark.start()) for mark in marks]
    if any(word and len(word[0]) > 5 and word[0].islower() for word in words):
        for mark, word in zip(marks, words, strict=True):
            if word and len(word[0]) > 2:
                yield Run("", *mark.span(1))


def _may_count(text: str, number_end: int) -> bool:
    """Whether a number may count what follows it, after a lost space: "nieder.20 Menschen"."""
    following = _WORD_AFTER.match(text, number_end + 1)
    return bool(following and following[0].lower() not in STOP_WORDS)


_FINDERS = (_odd_characters, page_breaks, _hyphens, _citations, _footnotes)
