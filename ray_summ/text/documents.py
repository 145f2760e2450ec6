"""A batch of texts with their tokens, sentences and word counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ray_summ.arrays import Bools, Ints, bounds_of, owners, ranges, sums
from ray_summ.text.budget import word_starts
from ray_summ.text.characters import code_points
from ray_summ.text.markup import Kind, Prose
from ray_summ.text.markup.runs import Span
from ray_summ.text.sentences import Sentences, split
from ray_summ.text.speakers import find_speakers
from ray_summ.text.tokens import NEW_PARAGRAPH, TOUCHING, Tokens, tokenize

_CODE_PAIRS = ("](", "][", "![", "/*", "/>", "</")
_BY_TOKEN = ("ids", "starts", "ends", "kinds", "characters", "gaps", "capital", "in_quotes")
_BY_SENTENCE = ("block_kinds", "ends_quoted", "quoted", "passages", "broken")


@dataclass(frozen=True)
class Documents(Tokens, Sentences):
    """Sentences, like tokens, are numbered through the whole batch.

    A "line" is a sentence as a summary shows it: after its speaker's label, if it has one.
    """

    prose: Sequence[Prose]
    """(texts,) each text with its blocks."""
    block_kinds: Ints
    """(sentences,) the `Kind` of each one's block; PARAGRAPH all through a plain text."""
    text_sentences: Ints
    """(texts + 1,) bounds: the sentences of each text."""

    @cached_property
    def word_starts(self) -> Bools:
        """Whether each token adds a word to the length of a summary that holds its sentence."""
        starts = word_starts(self)
        starts[self.sentence_tokens[:-1]] = True
        return starts

    @cached_property
    def sentence_words(self) -> Ints:
        """(sentences,) each one's length, as the word budget counts it."""
        return sums(self.word_starts, self.sentence_tokens)

    @cached_property
    def speakers(self) -> Ints:
        """(2, sentences) where the label of each one's speaker starts and ends; empty for none."""
        return find_speakers(self, self.sentence_tokens, self.block_kinds == Kind.TURN)

    @cached_property
    def statement_starts(self) -> Ints:
        """Each sentence's first token, after any label that it opens on."""
        return np.maximum(self.speakers[1], self.sentence_tokens[:-1])

    @cached_property
    def speaker_words(self) -> Ints:
        """(sentences,) the length of the speaker's label; 0 where there is no speaker."""
        first, last = bounds_of(self.word_starts)[self.speakers]
        return last - first

    @cached_property
    def line_words(self) -> Ints:
        """The words of each sentence's line in a summary, with its speaker's label."""
        inherited = self.speakers[0] < self.sentence_tokens[:-1]
        return self.sentence_words + self.speaker_words * inherited

    @cached_property
    def borrowed(self) -> Bools:
        """(sentences,) past the opening mark of a quoted block: it would pass for the author's."""
        quoted, bounds = self.block_kinds == Kind.QUOTATION, self.text_sentences
        has_own_words = (sums(~quoted, bounds) > 0)[owners(bounds)]
        return quoted & has_own_words & (self.gaps[self.sentence_tokens[:-1]] < NEW_PARAGRAPH)

    @cached_property
    def shows_code(self) -> Bools:
        """(sentences,) whether it has marks that only code and markup use, as in "f({a: 1})"."""
        symbols = np.flatnonzero(self.among({"{", "|", "\\", "<", "]", "/", "!"}))
        marks, following = self.characters[symbols], self.characters.take(symbols + 1, mode="clip")
        touch = np.append(self.gaps, NEW_PARAGRAPH)[symbols + 1] == TOUCHING
        pairs = [ord(pair[0]) << 32 | ord(pair[1]) for pair in _CODE_PAIRS]
        paired = np.isin(marks.astype(np.int64) << 32 | following, pairs)
        tag = (marks == ord("<")) & self.words().take(symbols + 1, mode="clip")
        found = symbols[np.isin(marks, code_points("{|\\")) | (touch & (paired | tag))]
        return np.diff(np.searchsorted(found, self.sentence_tokens)) > 0

    def statement_sums(self, values: NDArray) -> NDArray:
        """Sums a value of each token by sentence, leaving out speakers' labels."""
        edges = np.stack([self.statement_starts, self.sentence_tokens[1:]], 1)
        return sums(values, edges.ravel())[::2]

    def line(self, sentence: int, kept: Sequence[Span] | None = None) -> list[Span]:
        """The sentence, or what is kept of it, after its speaker's label.

        Without the label, it would pass for the words of whoever spoke in the line above.
        """
        spans = list(kept or [self.sentence_span(sentence)])
        first, last = self.speakers[:, sentence]
        if first < last and spans[0][0] > self.starts[first]:
            return [self.span(first, last), *spans]
        return spans

    def subset(self, rows: Iterable[int]) -> "Documents":
        """Those texts, as `parse` would give them but for unused `forms`."""
        chosen = np.fromiter(rows, np.int64)
        token_counts, counts = (
            np.diff(self.text_tokens)[chosen],
            np.diff(self.text_sentences)[chosen],
        )
        tokens = ranges(self.text_tokens[chosen], token_counts)
        sentences = ranges(self.text_sentences[chosen], counts)
        return replace(
            self,
            **{name: getattr(self, name)[tokens] for name in _BY_TOKEN},
            **{name: getattr(self, name)[sentences] for name in _BY_SENTENCE},
            texts=[self.texts[row] for row in chosen.tolist()],
            prose=[self.prose[row] for row in chosen.tolist()],
            text_tokens=bounds_of(token_counts),
            text_sentences=bounds_of(counts),
            sentence_tokens=bounds_of(np.diff(self.sentence_tokens)[sentences]),
        )

    def sentences_of(self, text: int) -> range:
        return range(self.text_sentences[text], self.text_sentences[text + 1])

    def sentences_at(self, tokens: Ints) -> Ints:
        return np.searchsorted(self.sentence_tokens, tokens, "right") - 1

    def span(self, first: int, last: int) -> Span:
        """The characters of the tokens from `first` up to, not including, `last`."""
        return int(self.starts[first]), int(self.ends[last - 1])

    def sentence_span(self, sentence: int) -> Span:
        return self.span(self.sentence_tokens[sentence], self.sentence_tokens[sentence + 1])


def parse(texts: Sequence[str | Prose]) -> Documents:
    """Splits plain texts into tokens and sentences, in linear time. It is quickest on many."""
    prose = [text if isinstance(text, Prose) else Prose(text) for text in texts]
    tokens = tokenize([each.text for each in prose])
    kinds = _block_kinds(prose, tokens)
    sentences = split(tokens, kinds)
    return Documents(
        **vars(tokens),
        **vars(sentences),
        prose=prose,
        block_kinds=kinds[sentences.sentence_tokens[:-1]],
        text_sentences=np.searchsorted(sentences.sentence_tokens, tokens.text_tokens),
    )


def _block_kinds(prose: Sequence[Prose], tokens: Tokens) -> Ints:
    """Each token's. The gap before a block becomes a paragraph's, so that no sentence spans two."""
    kinds = np.zeros(len(tokens.ids), np.uint8)
    for row, each in enumerate(prose):
        if each.blocks:
            first, last = tokens.text_tokens[row : row + 2]
            starts, own = zip(*each.blocks, strict=True)
            bounds = np.searchsorted(tokens.starts[first:last], [*starts, len(each.text)])
            kinds[first:last] = np.repeat(own, np.diff(bounds))
            tokens.gaps[first + bounds[bounds < last - first]] = NEW_PARAGRAPH
    return kinds
