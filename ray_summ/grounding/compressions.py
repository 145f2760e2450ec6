"""The ways to write a sentence, whole or shortened, and what each needs before it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, ranges, sums
from ray_summ.grounding.context import Needs, has_pointer, needs, opens_on_empty_it
from ray_summ.grounding.token_cuts import Range, Sentence, find_cuts, opening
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
    """The sentence's column in `Candidates.sentences`."""
    kept: list[Range]
    """Tokens, numbered through the batch."""
    needs: Needs
    cut_short: bool
    """It has lost a trailing clause, and with it perhaps what the next sentence refers to."""


class Compressor:
    """Applies the rules to the few sentences that are asked for, once each."""

    def __init__(
        self,
        documents: Documents,
        ngrams: Ngrams,
        could_stop: Floats,
        stops: Ints,
        leads: Ints,
        shorten: bool,
    ) -> None:
        """`could_stop` is each token's probability that its sentence could end after it."""
        self._documents, self._could_stop, self._stops = documents, could_stop, stops
        self._leads, self._shorten = leads, shorten
        self._forms, self._names = np.array(documents.forms, object), _names(documents, ngrams)
        bounds = documents.text_tokens
        self._speech = sums(documents.in_quotes, bounds) > _QUOTED_SHARE * np.diff(bounds)
        self._read: dict[int, tuple[Sentence, int, int, Needs]] = {}
        """A sentence, its first token in the batch, where its opening ends, and its need."""

    def reachable(self, sentences: Ints, real: Bools) -> Bools:
        """(B, S) those that stand alone, or lean on another that the search can take."""
        chosen, texts = sentences[real], real.nonzero()[0]
        new = ~np.isin(chosen, list(self._read))
        self._read_all(chosen[new], texts[new])
        latest: dict[int, int] = {}
        found = []
        for text, sentence in zip(texts.tolist(), chosen.tolist(), strict=True):
            need = self._read[sentence][-1]
            found.append(not need or (text in latest and sentence - latest[text] <= need))
            if found[-1]:
                latest[text] = sentence
        live = real.copy()
        live[real] = found
        return live

    def compressions(self, text: int, slot: int, number: int) -> Iterator[Compression]:
        sentence, first, start, need = self._read[number]
        for kept, cut in _compressions(sentence, start, self._shorten):
            yield Compression(text, slot, [(first + a, first + b) for a, b in kept], need, cut)

    def _read_all(self, sentences: Ints, texts: Ints) -> None:
        documents, leads = self._documents, self._leads[texts]
        firsts = documents.statement_starts[sentences]
        headed = leads > documents.text_sentences[texts]
        rows = np.stack([sentences, firsts, sentences - leads, self._speech[texts], headed], 1)
        for row, (sentence, names) in zip(rows.tolist(), self._as_lists(sentences), strict=True):
            number, first, place, speech, under_heading = row
            start = opening(sentence, near_top=place < 3) if self._shorten else 0
            need = _need(sentence, names, start, place, speech, under_heading)
            self._read[number] = sentence, first, start, need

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


def _need(
    sentence: Sentence, names: list[bool], start: int, place: int, speech: bool, headed: bool
) -> Needs:
    """`place` counts from the lead, which has only a heading to lean on, if the text has one."""
    tokens, names = sentence.tokens[start:], names[start:]
    if not place:
        leans = headed and has_pointer(tokens, names) and not opens_on_empty_it(tokens)
        return Needs.PREVIOUS if leans else Needs.NOTHING
    joined = start and sentence.tokens[0] in english.JOINERS
    return needs(tokens, names, speech) or (Needs.ANY_EARLIER if joined else Needs.NOTHING)


def _compressions(
    sentence: Sentence, start: int, shorten: bool
) -> Iterator[tuple[list[Range], bool]]:
    """What each keeps, and whether it is cut short."""
    size = len(sentence.tokens)
    yield [(start, size)], False
    if not shorten or size > _LONGEST_TO_CUT:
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
