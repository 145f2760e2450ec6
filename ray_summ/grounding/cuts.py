"""The spans that a sentence can lose, and those that can stand for it as a title.

The network proposes them. Four guards overrule it, as a mistake there changes the meaning most: a
cut keeps quotations and brackets whole, leaves a negation and its scope alone, and leaves a figure
its qualifier.
"""

from typing import NamedTuple

import numpy as np
import torch

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, owners
from ray_summ.grounding.cut_network import CUT, LONGEST, TITLE, Inputs, shipped_cut_network
from ray_summ.nn.threads import one_thread
from ray_summ.text import Documents
from ray_summ.text.characters import DIGIT, IDEOGRAPH
from ray_summ.text.punctuation import STOPS
from ray_summ.text.quotations import QUOTES
from ray_summ.text.tokens import CLITICS, TOUCHING, words

_NEGATIONS = words("not n't no never none nor neither nothing nobody nowhere without")
# The likeliest spans of each kind that are checked against the guards.
_PROPOSALS = 24
_SENTENCES_AT_ONCE = 128


class Spans(NamedTuple):
    """Each is (sentences, proposals). Tokens are numbered through the batch."""

    starts: Ints
    ends: Ints
    chances: Floats
    """The probability that the span is right; 0 where there is none, or a guard forbids it."""

    def rows(self, index: Ints | Bools | slice) -> "Spans":
        return Spans(self.starts[index], self.ends[index], self.chances[index])

    def best(self, priorities: Floats, count: int) -> "Spans":
        order = np.argsort(-priorities, 1, kind="stable")[:, :count]
        cells = np.arange(len(order))[:, None], order
        return Spans(self.starts[cells], self.ends[cells], self.chances[cells])


def find_spans(documents: Documents, sentences: Ints, readable: Bools) -> tuple[Spans, Spans]:
    """The cuts and the titles of each sentence. One that is not `readable` has none."""
    firsts, ends = documents.statement_starts[sentences], documents.sentence_tokens[sentences + 1]
    shape = 2, len(sentences), _PROPOSALS
    starts, last, chances = np.zeros(shape, int), np.zeros(shape, int), np.zeros(shape, np.float32)
    sizes = np.minimum(ends - firsts, LONGEST) * readable
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    for at in range(0, len(order), _SENTENCES_AT_ONCE):
        own = order[at : at + _SENTENCES_AT_ONCE]
        found, places = _likeliest(documents, firsts[own], firsts[own] + sizes[own])
        cells = np.s_[:, own, : found.shape[2]]
        chances[cells], (starts[cells], last[cells]) = found, divmod(places, sizes[own[0]])
    starts, last = starts + firsts[:, None], last + firsts[:, None]
    edge = len(documents.ids) - 1
    starts, span_ends = starts.clip(max=edge), last.clip(max=edge) + 1
    guards = _Guards(documents)
    chances *= guards.keeps_whole(starts, span_ends)
    chances[CUT] *= guards.may_drop(starts[CUT], span_ends[CUT])
    # What follows the part that was read may bear on it.
    chances[CUT] *= (ends - firsts <= LONGEST)[:, None]
    cuts, titles = (Spans(starts[kind], span_ends[kind], chances[kind]) for kind in (CUT, TITLE))
    return cuts, titles


@one_thread()
@torch.inference_mode()
def _likeliest(documents: Documents, starts: Ints, ends: Ints) -> tuple[Floats, Ints]:
    network = shipped_cut_network()
    scores = network(Inputs.of(documents, starts, ends, network.vocabulary))
    flat = scores.flatten(2).transpose(0, 1)
    logits, places = flat.topk(min(_PROPOSALS, flat.shape[2]))
    return logits.sigmoid().numpy(), places.numpy()


class _Guards:
    """Arrays have an entry for the gap before each token, and one for the end."""

    def __init__(self, documents: Documents) -> None:
        def before(marks: Bools) -> Bools:
            shifted = np.append(False, marks)
            shifted[documents.sentence_tokens[:-1]] = False
            return shifted

        def after(marks: Bools) -> Bools:
            return np.append(marks, False)

        solid = (documents.kinds >= IDEOGRAPH) | documents.among(CLITICS)
        parting = documents.among({",", ";", ":", "—", "(", ")", "[", "]", *QUOTES, *STOPS})
        touching = after(documents.gaps == TOUCHING)
        in_word = touching & ~before(parting) & ~after(parting)
        # As in "U.S." and "example.com".
        in_word |= touching & before(documents.among({"."})) & after(solid)
        self._sealed = in_word | (before(documents.in_quotes) & after(documents.in_quotes))
        opens, closes = documents.among({"(", "[", "{"}), documents.among({")", "]", "}"})
        self._depths = bounds_of(opens.astype(int) - closes)
        negations = documents.among(_NEGATIONS)
        self._negations = bounds_of(negations)
        # A negation's scope runs to the next mark, and in it a modifier narrows the claim.
        place = np.arange(1, len(solid) + 1)
        latest = [np.maximum.accumulate(place * m) for m in (negations, parting)]
        self._negated = before(
            latest[0]
            > np.maximum(latest[1], documents.sentence_tokens[owners(documents.sentence_tokens)])
        ) & after(~parting)
        self._spaced = ~touching
        self._spaced[documents.statement_starts] = False
        self._glued = touching & after(solid)
        self._words, self._marks = bounds_of(solid), bounds_of(parting)
        self._before_figure = after((documents.kinds == DIGIT) | documents.among({"$", "£", "€"}))
        self._after_figure = before(documents.kinds == DIGIT)

    def keeps_whole(self, starts: Ints, ends: Ints) -> Bools:
        balanced = self._depths[starts] == self._depths[ends]
        return balanced & ~self._sealed[starts] & ~self._sealed[ends]

    def may_drop(self, starts: Ints, ends: Ints) -> Bools:
        def count(totals: Ints) -> Ints:
            return totals[ends] - totals[starts]

        size = count(self._words)
        # As "up to" and "million" are to "up to 5 million".
        qualifies = (self._before_figure[ends] & (size <= 2)) | (
            self._after_figure[starts] & (size == 1)
        )
        qualifies &= count(self._marks) == 0
        joins_words = self._spaced[starts] & self._glued[ends]
        return (count(self._negations) == 0) & ~self._negated[starts] & ~qualifies & ~joins_words
