"""The word budget: what counts as a word, and whether a sentence still fits in a summary.

Every method takes its limit from here, and the report counts words in the same way.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, sums
from ray_summ.text.characters import FIRST_CJK, IDEOGRAPH, classify, code_points
from ray_summ.text.tokens import TOUCHING, Tokens, tokenize

Counts: TypeAlias = Any
"""A number of words, or an array or tensor of such numbers."""

# With no more room than this, as a share of the limit and in words, a summary is nearly full.
_SLACK_SHARE, _SLACK_WORDS = 0.3, 24
# Letters in a word. ICU's dictionaries find 3.0 in both Thai and Khmer, without the marks on them.
_CJK_WORD, _SOUTHEAST_ASIAN_WORD = 2, 3


def word_starts(tokens: Tokens) -> Bools:
    """The tokens that start a word: each one after a space, and more in scripts that have none."""
    starts, ideographs = tokens.gaps > TOUCHING, tokens.kinds == IDEOGRAPH
    if ideographs.any():
        index = np.arange(len(starts))
        run_starts = ideographs & (starts | ~np.roll(ideographs, 1))
        size = np.where(tokens.characters < FIRST_CJK, _SOUTHEAST_ASIAN_WORD, _CJK_WORD)
        starts |= ideographs & ((index - np.maximum.accumulate(index * run_starts)) % size == 0)
    return starts


def count_words(texts: Tokens | Sequence[str]) -> Ints:
    """The number of words in each text, whether or not it is tokenized yet."""
    if isinstance(texts, Tokens):
        return sums(word_starts(texts), texts.text_tokens)
    # Splitting at spaces is far quicker than tokenizing, and differs only for unspaced scripts.
    words = np.array([len(text.split()) for text in texts], np.int64)
    if unspaced := _with_unspaced_script(texts):
        words[unspaced] = count_words(tokenize([texts[row] for row in unspaced]))
    return words


def _with_unspaced_script(texts: Sequence[str]) -> list[int]:
    rows = [row for row, text in enumerate(texts) if not text.isascii()]
    kinds, _ = classify(code_points("".join(texts[row] for row in rows)))
    found = np.searchsorted(
        np.flatnonzero(kinds == IDEOGRAPH), bounds_of([len(texts[row]) for row in rows])
    )
    return [rows[at] for at in np.flatnonzero(np.diff(found))]


class LengthSettings(Protocol):
    @property
    def word_limit(self) -> int: ...

    @property
    def max_sentences(self) -> int | None: ...


class Budget(NamedTuple):
    """A summary's limit, and how much of it is spent.

    A method asks whether a sentence `fits`, and goes on with the budget `after` it. Counts
    broadcast, so one budget can serve all the texts of a batch or all the hypotheses of a beam.
    """

    max_words: int
    spent: Counts = 0
    max_sentences: int | None = None
    """Only `allows` looks at it: `fits` and the rest count words."""

    @classmethod
    def of(cls, settings: LengthSettings) -> "Budget":
        return cls(settings.word_limit, max_sentences=settings.max_sentences)

    @property
    def room(self) -> Counts:
        return self.max_words - self.spent

    @property
    def nearly_full(self) -> bool:
        """So little room is left that whatever still fits would be chosen only for being short."""
        return self.room <= min(_SLACK_SHARE * self.max_words, _SLACK_WORDS)

    def fits(self, words: Counts) -> Counts:
        """Whether there is room for one more sentence of so many words."""
        return words <= self.room

    def allows(self, sentences: Counts) -> Counts:
        """Whether a summary may have so many sentences in all."""
        return sentences <= (self.max_sentences or np.inf)

    def after(self, words: Counts) -> "Budget":
        """The budget once a sentence of so many words is in the summary."""
        return self._replace(spent=self.spent + words)

    def scaled(self, factor: float) -> "Budget":
        """A wider limit, for sentences that will be shortened before they go into the summary."""
        return Budget(int(self.max_words * factor), max_sentences=self.max_sentences)

    def longest_prefix(self, words: Ints | Floats) -> int:
        """How many sentences of these lengths fit together, counting from the first."""
        return int(np.count_nonzero(self.fits(np.cumsum(words))))

    def first_run(self, words: Ints | Floats, may_start: Bools | bool = True) -> slice:
        """The consecutive sentences that fit together, from the first that fits and may start."""
        starts = self.fits(words) & may_start
        if not starts.any():
            return slice(0, 0)
        start = int(starts.argmax())
        return slice(start, start + self.longest_prefix(words[start:]))
