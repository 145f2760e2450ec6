"""Passages that stand in for sentences where there is no punctuation, as in speech or in Thai."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, owners, sums
from ray_summ.text.boundaries import boundary_scores
from ray_summ.text.budget import word_starts
from ray_summ.text.characters import IDEOGRAPH
from ray_summ.text.language import surely_english
from ray_summ.text.tokens import NEW_LINE, TOUCHING, Tokens, words

# In words. A passage is longer only if there is nowhere to cut it.
_SHORTEST, _LONGEST = 5, 32
# A sentence is unpunctuated from so many words, and half as many more for each comma. Where there
# are stops it must be far longer: one of a contract is long too, and must not lose its conditions.
_WITHOUT_STOPS, _AMONG_STOPS = _LONGEST + 1, 150
_PAUSES = words(", ; : ( ， 、 ； ： ،")
# Log odds, as `boundary_scores` gives them.
_CUT, _POSSIBLE, _INSIDE_A_RUN, _AT_LINE_BREAK = -0.5, -3.0, -20.0, 1.0
_SAME_PLACE = 3
"""Of two good cuts within so many words, only the better is taken."""


def cut_passages(tokens: Tokens, bounds: Ints, ends: Bools) -> tuple[Ints, Bools, Bools]:
    """Gives `sentence_tokens`, `passages` and `broken`, as in `Sentences`.

    `ends` marks the stops that end sentences.
    """
    starts, texts = word_starts(tokens), np.searchsorted(bounds, tokens.text_tokens)
    stopped, sizes = sums(ends, bounds) > 0, np.diff(bounds)
    punctuated = 2 * sums(stopped & (sizes < _AMONG_STOPS), texts) > np.diff(texts)
    punctuated = punctuated[owners(texts)]
    least = np.where(stopped | punctuated, _AMONG_STOPS, _WITHOUT_STOPS)
    running = (sizes >= least) & ~(stopped & punctuated)
    if running.any():
        running &= sums(starts, bounds) >= least * (1 + sums(tokens.among(_PAUSES), bounds) / 2)
    if not running.any():
        return bounds, running, running
    english = surely_english(tokens)[owners(texts)] & (sums(tokens.words(), bounds) > 0)
    begins = np.zeros(bounds[-1] + 1, bool)
    begins[bounds] = True
    likely = begins.copy()
    sentences = owners(bounds)
    places = np.flatnonzero(starts & running[sentences])
    all_scores = _scores(tokens, places, english[sentences[places]])
    for first, last in pairwise(np.unique(np.searchsorted(places, bounds)).tolist()):
        at, scores = places[first:last], all_scores[first:last]
        cuts = list(_cuts(scores))
        begins[at[cuts]], likely[at[cuts]] = True, scores[cuts] > _CUT
    cut = np.flatnonzero(begins)
    whole = likely[cut[:-1]] & likely[cut[1:]]
    return cut, whole & running[np.searchsorted(bounds, cut[:-1], "right") - 1], ~whole


def _scores(tokens: Tokens, at: Ints, english: Bools) -> Floats:
    """How good a place the start of each word is for a cut."""
    gaps, unspaced = tokens.gaps[at], tokens.kinds[at] == IDEOGRAPH
    # A space parts clauses in a script that puts none between words, but not beside a number.
    scores = np.where(unspaced & (tokens.kinds[at - 1] == IDEOGRAPH), 0, _POSSIBLE)
    if english.any():
        scores[english] = boundary_scores(tokens, at[english])
    scores = scores + _AT_LINE_BREAK * (gaps >= NEW_LINE) + tokens.capital[at]
    return np.where((gaps == TOUCHING) | (tokens.kinds[at] < IDEOGRAPH), _INSIDE_A_RUN, scores)


def _cuts(scores: Floats) -> Iterator[int]:
    start, last = 0, len(scores) - _SHORTEST
    while (first := start + _SHORTEST) <= last:
        window = scores[first : min(start + _LONGEST, last) + 1]
        if len(good := np.flatnonzero(window > _CUT)):
            start = first + int(good[0] + window[good[0] : good[0] + _SAME_PLACE].argmax())
        elif len(scores) - start > _LONGEST:
            middle = np.abs(np.arange(len(window)) - len(window) // 2)
            start = first + int((window - middle / 100).argmax())
        else:
            return
        yield start
