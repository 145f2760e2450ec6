"""The compressions of a sentence: the ways to write it, whole or after legal cuts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, ranges, sums
from ray_summ.grounding.anaphora import Antecedent, antecedent_of, has_anaphor, opens_on_dummy_it
from ray_summ.grounding.token_cuts import Range, Sentence, find_cuts, skip_opener
from ray_summ.text import Documents, english
from ray_summ.text.ngrams import Ngrams
from ray_summ.text.stop_words import ENGLISH_STOP_WORDS
from ray_summ.text.tokens import TOUCHING

_LONGEST_TO_CUT = 150
# A text with more of its tokens in quotations than this reports what people said.
_QUOTED_SHARE = 0.05


class Compression(NamedTuple):
    """One way to write a sentence."""

    text: int
    slot: int
    """The sentence's place among its text's candidates."""
    kept: list[Range]
    """Tokens, numbered through the batch."""
    antecedent: Antecedent
    """Where the sentence that it refers back to lies."""
    cut_short: bool
    """It has lost a trailing clause, and with it perhaps what the next sentence refers to."""


class Compressor:
    """Finds the cuts and antecedents of candidate sentences, each only once and on demand."""

    def __init__(
        self,
        documents: Documents,
        ngrams: Ngrams,
        could_stop: Floats,
        stops: Ints,
        leads: Ints,
        shorten: bool,
    ) -> None:
        """`could_stop` is each token's probability that its sentence could end after it.

        `stops` is each sentence's closing punctuation, and `leads` each text's lead sentence.
        """
        self._documents, self._could_stop, self._stops = documents, could_stop, stops
        self._leads, self._shorten = leads, shorten
        self._forms, self._names = np.array(documents.forms, object), _names(documents, ngrams)
        bounds = documents.text_tokens
        self._speech = sums(documents.in_quotes, bounds) > _QUOTED_SHARE * np.diff(bounds)
        self._analysed: dict[int, tuple[Sentence, int, int, Antecedent]] = {}
        """A sentence, its first token in the batch, where its opener ends, and its antecedent."""

    def reachable(self, sentences: Ints, real: Bools) -> Bools:
        """(B, S) the sentences that need no antecedent, or have one that is reachable too."""
        chosen, texts = sentences[real], real.nonzero()[0]
        new = ~np.isin(chosen, list(self._analysed))
        self._analyse(chosen[new], texts[new])
        latest: dict[int, int] = {}
        found = []
        for text, sentence in zip(texts.tolist(), chosen.tolist(), strict=True):
            reach = self._analysed[sentence][-1]
            found.append(not reach or (text in latest and sentence - latest[text] <= reach))
            if found[-1]:
                latest[text] = sentence
        live = real.copy()
        live[real] = found
        return live

    def compressions(self, text: int, slot: int, number: int) -> Iterator[Compression]:
        sentence, first, start, antecedent = self._analysed[number]
        for kept, cut in _compressions(sentence, start, self._shorten):
            in_batch = [(first + a, first + b) for a, b in kept]
            yield Compression(text, slot, in_batch, antecedent, cut)

    def _analyse(self, sentences: Ints, texts: Ints) -> None:
        documents, leads = self._documents, self._leads[texts]
        firsts = documents.statement_starts[sentences]
        headed = leads > documents.text_sentences[texts]
        rows = np.stack([sentences, firsts, sentences - leads, self._speech[texts], headed], 1)
        for row, (sentence, names) in zip(rows.tolist(), self._as_lists(sentences), strict=True):
            number, first, place, speech, under_heading = row
            start = skip_opener(sentence, near_top=place < 3) if self._shorten else 0
            antecedent = _antecedent(sentence, names, start, place, speech, under_heading)
            self._analysed[number] = sentence, first, start, antecedent

    def _as_lists(self, sentences: Ints) -> Iterator[tuple[Sentence, list[bool]]]:
        """Sentences and their names as Python lists, which the rules read faster than arrays."""
        documents = self._documents
        firsts = documents.statement_starts[sentences]
        sizes = documents.sentence_tokens[sentences + 1] - firsts
        at = ranges(firsts, sizes)
        tokens, names = self._forms[documents.ids[at]].tolist(), self._names[at].tolist()
        quoted, spaced = documents.in_quotes[at].tolist(), (documents.gaps[at] > TOUCHING).tolist()
        capital, could_stop = documents.capital[at].tolist(), self._could_stop[at].tolist()
        bounds, stops = bounds_of(sizes).tolist(), (self._stops[sentences] - firsts).tolist()
        for own, stop in zip(map(slice, bounds, bounds[1:]), stops, strict=True):
            yield (
                Sentence(
                    tokens[own], quoted[own], spaced[own], capital[own], could_stop[own], stop
                ),
                names[own],
            )


def _antecedent(
    sentence: Sentence, names: list[bool], start: int, place: int, speech: bool, headed: bool
) -> Antecedent:
    """`place` counts from the lead, which can refer back only to a heading."""
    tokens, names = sentence.tokens[start:], names[start:]
    if sentence.stop == len(sentence.tokens):  # The rules look past a word, and count on a stop.
        tokens, names = [*tokens, "."], [*names, False]
    if not place:
        anaphoric = headed and has_anaphor(tokens, names) and not opens_on_dummy_it(tokens)
        return Antecedent.PREVIOUS if anaphoric else Antecedent.NONE
    joined = start and sentence.tokens[0] in english.DISCOURSE_MARKERS
    otherwise = Antecedent.ANY_EARLIER if joined else Antecedent.NONE
    return antecedent_of(tokens, names, speech) or otherwise


def _compressions(
    sentence: Sentence, start: int, shorten: bool
) -> Iterator[tuple[list[Range], bool]]:
    """The token ranges that each compression keeps, and whether it lost a trailing clause."""
    size = len(sentence.tokens)
    yield [(start, size)], False
    if not shorten or size > _LONGEST_TO_CUT or sentence.stop == size:
        return
    cuts = find_cuts(sentence, start)
    if cuts.asides:
        yield _without(cuts.asides, start, size), False
    for tail in cuts.tails:
        yield _without([tail], start, size), True
        if before := [aside for aside in cuts.asides if aside[1] <= tail[0]]:
            yield _without([*before, tail], start, size), True


def _without(cuts: list[Range], start: int, end: int) -> list[Range]:
    starts, ends = [start, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), end]
    return [(first, last) for first, last in zip(starts, ends, strict=True) if first < last]


def _names(documents: Documents, ngrams: Ngrams) -> Bools:
    """Words that the text capitalises inside a sentence; in lower-cased text, any content word."""
    inner = documents.capital & (ngrams.previous >= 0)
    named = documents.capital & (np.bincount(ngrams.unigrams, inner) > 0)[ngrams.unigrams]
    named[:-1] |= documents.capital[:-1] & inner[1:]
    common = documents.among((ENGLISH_STOP_WORDS - {"mr", "mrs", "ms"}) | english.CALENDAR)
    return np.where(documents.cased(), named, ngrams.scored) & ~common
