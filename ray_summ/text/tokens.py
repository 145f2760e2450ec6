"""Tokens of many texts at once, found by array operations over their characters.

A token is a run of letters, a number, an English clitic ("n't", "'s"), an ideograph or one
symbol. Splitting this finely, and folding case and quotation marks, makes raw text and
Treebank-style tokenised text give the same tokens.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import pyarrow as pa

from ray_summ.arrays import Bools, Ints, bounds_of, owners, sums
from ray_summ.text.characters import (
    DIGIT,
    IDEOGRAPH,
    LETTER,
    LINE_BREAK,
    MARK,
    SYMBOL,
    classify,
    code_points,
)

TOUCHING, SPACED, NEW_LINE, NEW_PARAGRAPH = range(4)

CLITICS = ("'s", "'d", "'m", "'re", "'ve", "'ll")
_SPELLINGS = {"''": '"', "--": "—", "---": "—", "...": "…", "፡፡": "።"}
# Marks that people type for a stop after the letters of one script: the mark, the script's first
# and last code point, and the stop that it stands for.
_TYPED_STOPS = (
    (";", 0x0370, 0x03FF, "?"),
    ("\N{GREEK QUESTION MARK}", 0x0370, 0x03FF, "?"),
    (":", 0x0530, 0x058F, "։"),
    (":", 0x1200, 0x137F, "።"),
    ("|", 0x0900, 0x0B7F, "।"),
)
# Lies around every text, and is longer than any look-ahead below.
_MARGIN = "\n" * 8


def words(text: str) -> frozenset[str]:
    """A set of token forms, written with spaces between them."""
    return frozenset(text.split())


@dataclass(frozen=True)
class Tokens:
    """The tokens of all texts, end to end. Arrays have one entry a token unless they say."""

    texts: Sequence[str]
    forms: list[str]
    """The distinct tokens, folded."""
    form_ids: dict[str, int]
    ids: Ints
    """Indexes into `forms`."""
    starts: Ints
    ends: Ints
    """Character offsets in the token's own text."""
    kinds: Ints
    """The kind of the first character; see `characters`."""
    characters: Ints
    """The first character's code point, as the text has it."""
    gaps: Ints
    """What lies before the token: TOUCHING, SPACED, NEW_LINE or NEW_PARAGRAPH."""
    capital: Bools
    text_tokens: Ints
    """(texts + 1,) bounds."""

    def words(self) -> Bools:
        """The tokens of letters, as against numbers and symbols."""
        return (self.kinds == LETTER) | (self.kinds == IDEOGRAPH)

    def small(self) -> Bools:
        """The words that lack a capital."""
        return (self.kinds == LETTER) & ~self.capital

    def cased(self) -> Bools:
        """The tokens of the texts that have a capital anywhere."""
        return (sums(self.capital, self.text_tokens) > 0)[owners(self.text_tokens)]

    def among(self, forms: Iterable[str]) -> Bools:
        wanted = np.zeros(len(self.forms), bool)
        wanted[[self.form_ids[form] for form in forms if form in self.form_ids]] = True
        return wanted.take(self.ids)

    def where(self, test: Callable[[str], object]) -> Bools:
        """Tests each distinct form once, and gives the answer for every token."""
        return np.fromiter(map(test, self.forms), bool, len(self.forms))[self.ids]

    def texts_at(self, tokens: Ints) -> Ints:
        return np.searchsorted(self.text_tokens, tokens, "right") - 1

    def forms_between(self, first: int, last: int) -> list[str]:
        return [self.forms[index] for index in self.ids[first:last].tolist()]


def tokenize(texts: Sequence[str]) -> Tokens:
    codes = code_points(_MARGIN.join(["", *texts, ""]))
    kinds, folded = classify(codes)
    if not all(map(str.isascii, texts)):
        _fold_typed_stops(folded, np.flatnonzero(kinds == SYMBOL))
    joined = _continues_token(folded, kinds)
    visible = kinds >= SYMBOL
    starts = np.flatnonzero(visible & ~joined)
    ends = np.flatnonzero(visible[:-1] & ~joined[1:]) + 1

    spaced = ~visible[starts - 1]
    after_break = np.searchsorted(starts, np.flatnonzero(kinds == LINE_BREAK))
    breaks = np.bincount(after_break, minlength=len(starts) + 1)[:-1]

    text_starts = bounds_of([len(text) + len(_MARGIN) for text in texts]) + len(_MARGIN)
    text_tokens = np.searchsorted(starts, text_starts)
    origins = text_starts[owners(text_tokens)]
    form_ids, ids = _distinct(folded[visible], ends - starts)
    first_kinds, first_characters = kinds[starts], codes[starts]
    return Tokens(
        texts=texts,
        forms=list(form_ids),
        form_ids=form_ids,
        ids=ids,
        starts=starts - origins,
        ends=ends - origins,
        kinds=first_kinds,
        characters=first_characters,
        gaps=np.minimum(breaks, 2) + spaced,
        capital=(first_kinds == LETTER) & (first_characters != folded[starts]),
        text_tokens=text_tokens,
    )


def _fold_typed_stops(characters: Ints, symbols: Ints) -> None:
    marks = characters[symbols]
    for mark, first, last, stop in _TYPED_STOPS:
        at = symbols[marks == ord(mark)]
        before = characters[at[:, None] - np.arange(1, 6)]
        own = (before >= first) & (before <= last)
        characters[at[own[:, :2].all(1) | (own.sum(1) >= 3)]] = ord(stop)


def _continues_token(characters: Ints, kinds: Ints) -> Bools:
    """Whether each character belongs to the same token as the one before it."""
    joined = np.zeros(len(kinds), bool)
    joined[1:] = (kinds[1:] == kinds[:-1]) & (kinds[1:] > IDEOGRAPH)
    joined[1:] |= (kinds[1:] == MARK) & (kinds[:-1] == IDEOGRAPH)

    symbols = np.flatnonzero(kinds == SYMBOL)

    def at(marks: str) -> Ints:
        return symbols[np.isin(characters[symbols], code_points(marks))]

    def word_ends(positions: Ints, ending: str) -> Ints:
        for offset, letter in enumerate(ending):
            positions = positions[characters[positions + offset] == ord(letter)]
        return positions[kinds[positions + len(ending)] != LETTER]

    for marks, kind in ((".,:．", DIGIT), ("'", LETTER)):  # 1,200.50 and o'clock
        inner = at(marks)
        inner = inner[(kinds[inner - 1] == kind) & (kinds[inner + 1] == kind)]
        joined[inner] = joined[inner + 1] = True
    repeated = at("-.'፡")
    joined[repeated[characters[repeated] == characters[repeated - 1]]] = True

    apostrophes = at("'")
    for clitic in CLITICS:
        found = word_ends(apostrophes, clitic)
        joined[found], joined[found + 1] = False, True
    joined[word_ends(apostrophes - 1, "n't")] = False
    joined[word_ends(np.flatnonzero(characters == ord("c")), "cannot") + len("can")] = False
    return joined


def _distinct(characters: Ints, lengths: Ints) -> tuple[dict[str, int], Ints]:
    """Numbers the tokens by form. Only the distinct ones become Python strings."""
    offsets = bounds_of(lengths) * characters.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(characters)]
    encoded = pa.Array.from_buffers(pa.large_binary(), len(lengths), buffers).dictionary_encode()
    spelled = b" \0\0\0".join(encoded.dictionary.to_pylist()).decode("utf-32-le", "surrogatepass")
    forms = spelled.split()
    ids = np.asarray(np.from_dlpack(encoded.indices), np.int32)
    spellings = list(map(_SPELLINGS.get, forms, forms))
    numbers = dict(zip(dict.fromkeys(spellings), count()))
    return numbers, np.fromiter(map(numbers.__getitem__, spellings), np.int64)[ids]
