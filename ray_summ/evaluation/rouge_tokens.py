"""The words that ROUGE counts: rouge-score's for English, and whole words for other languages.

rouge-score keeps only a-z and 0-9, so that "café" is "caf" and Russian is nothing at all. Here a
ligature such as "ﬁ" is its letters in English too.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count, pairwise

import numpy as np
import regex

from ray_summ.arrays import Ints, bounds_of
from ray_summ.evaluation.porter import porter
from ray_summ.text import parse, stems
from ray_summ.text.characters import HAS_LATIN, UNSPACED_SCRIPTS
from ray_summ.text.language import ENGLISH, language_of
from ray_summ.text.markup.mending import LIGATURES

_KEPT = b"abcdefghijklmnopqrstuvwxyz0123456789\n"
_BLANK_THE_REST = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256))

_LETTER = r"[\p{L}\p{M}\p{N}]"
_UNSPACED = f"[{UNSPACED_SCRIPTS}]"
_WORD = regex.compile(rf"(?V1)[{_LETTER}--{_UNSPACED}]+|[{_LETTER}&&{_UNSPACED}]\p{{M}}*")
_BEYOND_ASCII = regex.compile(rf"(?V1)[{_LETTER}--\p{{ASCII}}]")


@dataclass(frozen=True)
class Words:
    """The words of many texts end to end, as numbers from 0; equal stems have equal numbers."""

    ids: Ints
    sentence_words: Ints
    """(sentences + 1,) bounds. No sentence is empty."""
    text_sentences: Ints
    """(texts + 1,) bounds."""

    @property
    def text_words(self) -> Ints:
        return self.sentence_words[self.text_sentences]


def read_pairs(
    summaries: Sequence[str], references: Sequence[str], stem: bool
) -> tuple[Words, Words]:
    """Both sides of a pair are read by one rule. A line is a sentence."""
    english = list(map(_takes_english_rule, summaries, references))
    forms: dict[str, int] = defaultdict(count().__next__)
    sides = []
    for texts in (summaries, references):
        split = list(map(_sentences, texts, english))
        sentences = list(chain.from_iterable(split))
        ids = np.fromiter(map(forms.__getitem__, chain.from_iterable(sentences)), np.int32)
        sides.append((ids, bounds_of(list(map(len, sentences))), bounds_of(list(map(len, split)))))
    roots: dict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(roots.__getitem__, map(_stem, forms) if stem else forms), np.int32)
    first, second = (Words(numbers[ids], *bounds) for ids, *bounds in sides)
    return first, second


def with_line_breaks(texts: Sequence[str]) -> list[str]:
    """Gives each sentence a line, in the texts that are all on one."""
    texts = list(texts)
    rows = [row for row, text in enumerate(texts) if "\n" not in text.strip()]
    if rows:
        documents = parse([texts[row] for row in rows])
        starts = documents.starts[documents.sentence_tokens[:-1]].tolist()
        for index in np.flatnonzero(np.diff(documents.text_sentences) > 1).tolist():
            text, sentences = texts[rows[index]], documents.sentences_of(index)
            cuts = [*starts[sentences.start : sentences.stop], len(text)]
            texts[rows[index]] = "\n".join(text[start:end] for start, end in pairwise(cuts))
    return texts


def _sentences(text: str, english: bool) -> list[list[str]]:
    if english:
        text = text if text.isascii() else text.translate(LIGATURES)
        plain = text.lower().encode("ascii", "replace").translate(_BLANK_THE_REST).decode()
        return list(filter(None, map(str.split, plain.split("\n"))))
    return list(filter(None, map(_WORD.findall, _fold(text).split("\n"))))


def _fold(text: str) -> str:
    # Case folding turns the Turkish "İ" into an "i" with a second dot.
    return unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")


def _takes_english_rule(summary: str, reference: str) -> bool:
    """The language matters only where the two rules could give different words."""
    pair = f"{summary}\n{reference}"
    if pair.isascii() or not _BEYOND_ASCII.search(pair):
        return True
    return (
        language_of(_without_names(_WORD.findall(unicodedata.normalize("NFKC", pair)))) == ENGLISH
    )


def _without_names(words: list[str]) -> list[str]:
    """In lower case. An accent in a capitalised word says nothing: it is often a name."""
    foreign_names = (
        word.istitle() and not word.isascii() and HAS_LATIN.search(word) for word in words
    )
    kept = [word for word, name in zip(words, foreign_names, strict=True) if not name]
    return [word.lower() for word in kept or words if not word.isdecimal()] or words


@lru_cache(maxsize=1 << 17)
def _stem(word: str) -> str:
    if word.isascii():
        return porter(word)
    # For the Latin script, Snowball's would be the English one.
    return word if HAS_LATIN.search(word) else stems.stem([word])[0]
