"""The spans that grounded decoding may copy: the best sentences, whole and shortened."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, owners, padded, ranges, sums
from ray_summ.neural.grounding.context import Needs, has_pointer, needs
from ray_summ.neural.grounding.cuts import Range, Sentence, find_cuts, opening
from ray_summ.neural.grounding.expectation import Beliefs
from ray_summ.neural.grounding.statements import find_leads, find_stops, usable
from ray_summ.neural.ngrams import Ngrams
from ray_summ.neural.settings import BottomUpSettings
from ray_summ.text import Documents, english
from ray_summ.text.language import ENGLISH_STOP_WORDS
from ray_summ.text.tokens import TOUCHING

_LONGEST_TO_CUT = 150
# The candidates need hold only this many times the words that the summary is expected to have.
_CHOICE = 7
# A text with more of its tokens in quotations than this reports what people said.
_QUOTED_SHARE = 0.05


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
    leads: Ints
    """(B,) the sentence that opens each text, after any headline or byline."""


def find_candidates(
    documents: Documents, ngrams: Ngrams, beliefs: Beliefs, settings: BottomUpSettings
) -> Candidates:
    stops = find_stops(documents)
    standing = usable(documents, ngrams, stops, settings.max_words)
    scores = np.where(standing, beliefs.sentence_scores(documents), -1)
    leads, enough = find_leads(documents), _CHOICE * beliefs.reference_words
    sentences, real = _best(scores, documents, leads, enough, settings)
    chosen, (texts, slots) = sentences[real], real.nonzero()
    places = chosen - leads[texts]
    headed = (leads > documents.text_sentences[:-1]).tolist()
    rows = np.stack([texts, slots, places, documents.sentence_tokens[chosen]], 1).tolist()
    bounds = documents.text_tokens
    speech = (sums(documents.in_quotes, bounds) > _QUOTED_SHARE * np.diff(bounds)).tolist()
    listed = _as_lists(documents, ngrams, beliefs, chosen, stops[chosen])
    readings: list[Reading] = []
    latest: dict[int, int] = {}  # For each text, the place of the last sentence with a reading.
    for (text, slot, place, first), (sentence, names) in zip(rows, listed, strict=True):
        start = opening(sentence, near_top=place < 3) if settings.shorten_sentences else 0
        need = _need(sentence, names, start, place, speech[text], headed[text])
        if need and not (text in latest and place - latest[text] <= need):
            continue  # The search could never take it.
        latest[text] = place
        readings += [
            Reading(text, slot, [(first + left, first + right) for left, right in kept], need, cut)
            for kept, cut in _readings(sentence, start, settings.shorten_sentences)
        ]
    # A text with nothing usable keeps one slot, so that attention has somewhere to go.
    sentences[:, 0] = np.where(real[:, 0], sentences[:, 0], documents.text_sentences[:-1])
    real[:, 0] = True
    return Candidates(sentences, real, readings, leads)


def _best(
    scores: Floats, documents: Documents, leads: Ints, enough: Floats, settings: BottomUpSettings
) -> tuple[Ints, Bools]:
    """Each text's best sentences, until those that fit have `enough` words.

    The lead passes beyond that, as the others may all lean on it. A negative score never passes.
    They are in source order, and padded.
    """
    index, real = padded(documents.text_sentences)
    table = np.where(real, scores[index], -1)
    order = np.argsort(-table, 1, kind="stable")[:, : settings.candidates]
    best = np.take_along_axis(index, order, 1)
    words = documents.sentence_words[best]
    words[words > settings.max_words] = 0
    passed = np.take_along_axis(table, order, 1) >= 0
    passed &= (words.cumsum(1) - words < enough[:, None]) | (best == leads[:, None])
    sentences = np.sort(np.where(passed, best, len(scores)), 1)
    passed = sentences < len(scores)
    return sentences * passed, passed


def _as_lists(
    documents: Documents, ngrams: Ngrams, beliefs: Beliefs, sentences: Ints, stops: Ints
) -> Iterator[tuple[Sentence, list[bool]]]:
    """Sentences and their names as Python lists, which the rules read faster than arrays."""
    firsts = documents.sentence_tokens[sentences]
    sizes = documents.sentence_tokens[sentences + 1] - firsts
    at = ranges(firsts, sizes)
    tokens = np.array(documents.forms, object)[documents.ids[at]].tolist()
    free, spaced = (~documents.in_quotes[at]).tolist(), (documents.gaps[at] > TOUCHING).tolist()
    capital, could_stop = documents.capital[at].tolist(), beliefs.could_stop[at].tolist()
    names = _names(documents, ngrams)[at].tolist()
    bounds = bounds_of(sizes).tolist()
    for own, stop in zip(map(slice, bounds, bounds[1:]), (stops - firsts).tolist(), strict=True):
        yield (
            Sentence(tokens[own], free[own], spaced[own], capital[own], could_stop[own], stop),
            names[own],
        )


def _need(
    sentence: Sentence, names: list[bool], start: int, place: int, speech: bool, headed: bool
) -> Needs:
    """`place` counts from the lead, which has only a heading to lean on, if the text has one."""
    tokens, names = sentence.tokens[start:], names[start:]
    if not place:
        return Needs.PREVIOUS if headed and has_pointer(tokens, names) else Needs.NOTHING
    joined = start and sentence.tokens[0] in english.JOINERS
    return needs(tokens, names, speech) or (Needs.ANY_EARLIER if joined else Needs.NOTHING)


def _readings(sentence: Sentence, start: int, shorten: bool) -> Iterator[tuple[list[Range], bool]]:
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
    cased = (sums(documents.capital, documents.text_tokens) > 0)[owners(documents.text_tokens)]
    common = documents.among((ENGLISH_STOP_WORDS - {"mr", "mrs", "ms"}) | english.CALENDAR)
    return np.where(cased, named, ngrams.scored) & ~common
