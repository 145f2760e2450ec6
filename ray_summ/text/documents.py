"""A batch of texts with their tokens, sentences and word counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ray_summ.arrays import Bools, Ints, sums
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.sentences import split
from ray_summ.text.tokens import TOUCHING, Tokens, tokenize

Span = tuple[int, int]
"""Character offsets in a text, as in `text[start:end]`."""


@dataclass(frozen=True)
class Documents(Tokens):
    """Sentences, like tokens, are numbered through the whole batch."""

    sentence_tokens: Ints
    """(sentences + 1,) bounds: the tokens of each sentence."""
    text_sentences: Ints
    """(texts + 1,) bounds: the sentences of each text."""
    in_quotes: Bools
    """Whether the token lies in a quotation or is one of its marks."""
    ends_quoted: Bools
    """(sentences,) whether the sentence leaves a quotation open."""
    quoted: Bools
    """(sentences,) whether the sentence starts or ends inside a quotation."""

    @cached_property
    def word_starts(self) -> Bools:
        """Whether each token adds a word to the length of a summary that holds its sentence."""
        starts = _word_starts(self)
        starts[self.sentence_tokens[:-1]] = True
        return starts

    @cached_property
    def sentence_words(self) -> Ints:
        return sums(self.word_starts, self.sentence_tokens)

    def sentences_of(self, text: int) -> range:
        return range(self.text_sentences[text], self.text_sentences[text + 1])

    def span(self, first: int, last: int) -> Span:
        """The characters of the tokens from `first` up to, not including, `last`."""
        return int(self.starts[first]), int(self.ends[last - 1])

    def sentence_span(self, sentence: int) -> Span:
        return self.span(self.sentence_tokens[sentence], self.sentence_tokens[sentence + 1])


def parse(texts: Sequence[str]) -> Documents:
    """Takes time in proportion to the characters, and is quickest on many texts at once."""
    tokens = tokenize(texts)
    bounds, in_quotes, ends_quoted, quoted = split(tokens)
    return Documents(
        **vars(tokens),
        sentence_tokens=bounds,
        text_sentences=np.searchsorted(bounds, tokens.text_tokens),
        in_quotes=in_quotes,
        ends_quoted=ends_quoted,
        quoted=quoted,
    )


def count_words(tokens: Tokens) -> Ints:
    """Each text's length: what lies between spaces is one word, and so are two ideographs."""
    return sums(_word_starts(tokens), tokens.text_tokens)


def _word_starts(tokens: Tokens) -> Bools:
    starts, ideographs = tokens.gaps > TOUCHING, tokens.kinds == IDEOGRAPH
    if ideographs.any():
        index = np.arange(len(starts))
        run_starts = ideographs & (starts | ~np.roll(ideographs, 1))
        starts |= ideographs & ((index - np.maximum.accumulate(index * run_starts)) % 2 == 0)
    return starts
