"""The spans that grounded decoding may copy: the best sentences, whole and shortened."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Ints, bounds_of, owners, padded, ranges, sums
from ray_summ.neural.grounding.context import Needs, needs
from ray_summ.neural.grounding.cuts import Range, Sentence, find_cuts, opening
from ray_summ.neural.grounding.expectation import Beliefs
from ray_summ.neural.ngrams import Ngrams
from ray_summ.neural.settings import BottomUpSettings
from ray_summ.text import Documents, english
from ray_summ.text.language import ENGLISH_STOP_WORDS
from ray_summ.text.sentences import CLOSERS, STOPS
from ray_summ.text.tokens import TOUCHING

_LEAST_WORDS = 5
_LONGEST_TO_CUT = 150


class Reading(NamedTuple):
    """One way to write a sentence."""

    text: int
    slot: int
    """The sentence's column in `Candidates.sentences`."""
    kept: list[Range]
    """Tokens, numbered through the batch."""
    needs: Needs
    cut_short: bool
    """It has lost a trailing clause, and with it perhaps what the next sentence refers to."""


@dataclass(frozen=True)
class Candidates:
    sentences: Ints
    """(B, S) in source order."""
    real: Bools
    readings: list[Reading]
    """Those of each text lie together."""


def find_candidates(
    documents: Documents, ngrams: Ngrams, beliefs: Beliefs, settings: BottomUpSettings
) -> Candidates:
    stops = _stops(documents)
    usable = _usable(documents, ngrams, stops, settings.max_words)
    scores = np.where(usable, beliefs.sentence_scores(documents), -1)
    index, real = padded(documents.text_sentences)
    best = np.argsort(-np.where(real, scores[index], -1), 1, kind="stable")[
        :, : settings.candidates
    ]
    real = np.take_along_axis(real & usable[index], best, 1)
    sentences = np.sort(np.where(real, np.take_along_axis(index, best, 1), len(usable)), 1) * real
    # A text with nothing usable keeps one slot, so that attention has somewhere to go.
    sentences[:, 0] = np.where(real[:, 0], sentences[:, 0], index[:, 0])

    chosen = sentences[real]
    firsts, sizes = documents.sentence_tokens[chosen], np.diff(documents.sentence_tokens)[chosen]
    at = ranges(firsts, sizes)
    columns = [
        np.array(documents.forms, object)[documents.ids[at]],
        ~documents.in_quotes[at],
        documents.gaps[at] > TOUCHING,
        documents.capital[at],
        beliefs.could_stop[at],
        _names(documents, ngrams)[at],
    ]
    *fields, names = (column.tolist() for column in columns)
    readings = []
    for text, slot, number, first, stop, offset, size in zip(
        *(
            part.tolist()
            for part in (
                *real.nonzero(),
                chosen,
                firsts,
                stops[chosen],
                bounds_of(sizes)[:-1],
                sizes,
            )
        ),
        strict=True,
    ):
        own = slice(offset, offset + size)
        sentence = Sentence(*(field[own] for field in fields), stop=stop - first)
        place = number - documents.text_sentences[text]
        for kept, need, cut_short in _readings(sentence, names[own], place, settings):
            absolute = [(first + start, first + end) for start, end in kept]
            readings.append(Reading(text, slot, absolute, need, cut_short))
    real[:, 0] = True
    return Candidates(sentences, real, readings)


def _readings(
    sentence: Sentence, names: list[bool], place: int, settings: BottomUpSettings
) -> Iterator[tuple[list[Range], Needs, bool]]:
    size = len(sentence.tokens)
    if not _LEAST_WORDS <= sentence.stop < size:
        yield [(0, size)], Needs.NOTHING, False
        return
    start = opening(sentence, near_top=place < 3) if settings.shorten_sentences else 0
    need = needs(sentence.tokens[start:], names[start:]) if place else Needs.NOTHING
    if start and place and not need and sentence.tokens[0] in english.JOINERS:
        need = Needs.ANY_EARLIER
    yield [(start, size)], need, False
    if not settings.shorten_sentences or size > _LONGEST_TO_CUT:
        return
    cuts = find_cuts(sentence, start)
    if cuts.asides:
        yield _without(cuts.asides, start, size), need, False
    for tail in cuts.tails:
        yield _without([tail], start, size), need, True
        if before := [aside for aside in cuts.asides if aside[1] <= tail[0]]:
            yield _without([*before, tail], start, size), need, True


def _without(cuts: list[Range], start: int, end: int) -> list[Range]:
    starts, ends = [start, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), end]
    return [(first, last) for first, last in zip(starts, ends, strict=True) if first < last]


def _stops(documents: Documents) -> Ints:
    """For each sentence, the token of its last stop; its end if it does not close on one."""
    ends = documents.sentence_tokens[1:]
    last = np.maximum.accumulate(np.arange(len(documents.ids)) * ~documents.among(CLOSERS))[
        ends - 1
    ]
    closed = documents.among(STOPS)[last] & (last > documents.sentence_tokens[:-1])
    return np.where(closed, last, ends)


def _usable(documents: Documents, ngrams: Ngrams, stops: Ints, max_words: int) -> Bools:
    """The sentences that can stand in a summary: statements, outside anyone's longer quotation."""
    bounds = documents.sentence_tokens

    def count(forms: set[str] | frozenset[str]) -> Ints:
        return sums(documents.among(forms), bounds)

    stated = (stops < bounds[1:]) & ~documents.among({"?", "？", "…"}).take(stops, mode="clip")
    stated &= ~documents.among({":", ";", ","})[stops - 1]
    unquoted = sums(ngrams.scored & ~documents.in_quotes, bounds)
    balanced = (count({"("}) == count({")"})) & (count({'"'}) % 2 == 0)
    return (
        stated
        & balanced
        & ~documents.quoted
        & (unquoted >= 2)
        & (sums(ngrams.scored, bounds) >= _LEAST_WORDS)
        & (documents.sentence_words <= 2 * max_words)
    )


def _names(documents: Documents, ngrams: Ngrams) -> Bools:
    """Words that the text capitalises inside a sentence; in lower-cased text, any content word."""
    inner = documents.capital & (ngrams.previous >= 0)
    named = documents.capital & (np.bincount(ngrams.unigrams, inner) > 0)[ngrams.unigrams]
    named[:-1] |= documents.capital[:-1] & inner[1:]
    cased = (sums(documents.capital, documents.text_tokens) > 0)[owners(documents.text_tokens)]
    common = documents.among((ENGLISH_STOP_WORDS - {"mr", "mrs", "ms"}) | english.CALENDAR)
    return np.where(cased, named, ngrams.scored) & ~common
