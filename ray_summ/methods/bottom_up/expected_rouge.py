"""The ROUGE that a summary can expect, from the selector's predictions about the unseen reference.

A term is a word or a bigram. The reference has it with probability p, and having had it k times
has it once more with probability r. So c uses of it expect p (1 - r^c) / (1 - r) hits.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Floats, Ints
from ray_summ.decoding.beam import Beam, Step
from ray_summ.methods.bottom_up.selector import Selection
from ray_summ.nn.vocabulary import END
from ray_summ.text import Documents

# The r of every bigram: the selector does not predict it, as a reference seldom repeats one.
BIGRAM_AGAIN = 0.05
# A word's r stays below 1, so that p / (1 - r) is finite.
_MOST_AGAIN = 0.995
# An unfinished summary is assumed to be filled up with words that bring this share of the hits of
# the best action's, which can be taken only once.
FILL_SHARE = 0.7
# Added to a sentence's length, so that a few likely words do not outrank a full statement.
_SHORT_SENTENCE_HANDICAP = 6


@dataclass(frozen=True)
class Predictions:
    """The selector's output as probabilities. Arrays have one entry a token unless they say."""

    unigram: Floats
    """The word's p."""
    again: Floats
    """The word's r."""
    bigram: Floats
    """The p of the bigram that the token ends. Each p is 0 where ROUGE would count nothing."""
    reference_words: Floats
    """(texts,)"""

    @classmethod
    def of(cls, selection: Selection) -> "Predictions":
        ngrams = selection.ngrams
        unigram, again, bigram = (
            logits.sigmoid().cpu().numpy()
            for logits in (selection.unigram, selection.unigram_again, selection.bigram)
        )
        return cls(
            unigram=unigram[ngrams.unigrams] * ngrams.scored,
            again=np.minimum(again, _MOST_AGAIN)[ngrams.unigrams],
            bigram=bigram * (ngrams.previous >= 0),
            reference_words=selection.log_length.exp().cpu().numpy(),
        )

    @property
    def worth(self) -> Floats:
        """The hits that each token brings, roughly, in a summary that has other sentences too."""
        return self.unigram * (1 - self.again) + 2 * self.bigram

    def sentence_scores(self, documents: Documents) -> Floats:
        """Each sentence's expected hits per word, lowered for short sentences."""
        words = documents.statement_sums(self.unigram > 0)
        return documents.statement_sums(self.worth) / (words + _SHORT_SENTENCE_HANDICAP)

    def thinned(self, words: Floats, bigrams: Floats) -> "Predictions":
        """For one part of a summary, to which each use of a term falls with these probabilities."""
        scale = words / (1 - self.again * (1 - words))
        return replace(
            self,
            unigram=self.unigram * scale,
            again=self.again * scale,
            bigram=self.bigram * bigrams,
        )

    def rouge1(self, terms: Ints, tokens: Ints, reference_words: float) -> float:
        """The F, from 0 to 1, that a summary of these tokens can expect."""
        tokens = tokens[self.unigram[tokens] > 0]
        _, first, counts = np.unique(terms[tokens], return_index=True, return_counts=True)
        chance, again = self.unigram[tokens[first]], self.again[tokens[first]]
        hits = (chance * (1 - again**counts) / (1 - again)).sum()
        return min(float(2 * hits / (len(tokens) + reference_words)), 1.0)


class ExpectedRouge(NamedTuple):
    """A rule that rewards each action with what it adds to the expected ROUGE-1 plus ROUGE-2."""

    hits: Tensor
    """(B, A, terms) what each action expects if it comes first."""
    decay: Tensor
    """(B, A, terms) c log r: how much of a term's worth the action uses up."""
    ceiling: Tensor
    """(B, 1, terms) p / (1 - r)"""
    lengths: Tensor
    """(B, A) in ROUGE's words."""
    reference: Tensor
    """(B, 1, 1)"""
    full: Tensor
    """(B, 1, 1) the length that a summary is assumed to reach."""
    filler: Tensor
    """(B, 1, 1) the hits per word that the rest of a summary is assumed to bring."""

    def apply(self, step: Step, beam: Beam) -> None:
        chosen = chosen_actions(beam, self.lengths.shape[1])
        left = (chosen @ self.decay).exp_()
        hits = (self.ceiling * (1 - left)).sum(2, keepdim=True)
        length = chosen @ self.lengths[..., None]
        after = self._projected_score(
            hits + left @ self.hits.transpose(1, 2), length + self.lengths[:, None]
        )
        after[..., END, None] = self._score(hits, length)
        step.scores.add_(
            after - self._projected_score(hits, length) if beam.history.shape[2] else after
        )

    def _score(self, hits: Tensor, length: Tensor) -> Tensor:
        """F in points: the harmonic mean of hits / length and hits / reference."""
        return 200 * hits / (length + self.reference)

    def _projected_score(self, hits: Tensor, length: Tensor) -> Tensor:
        """The score of an unfinished summary once it is filled up.

        Without the filling, a long first sentence would always beat a short one, on recall.
        """
        room = (self.full - length).clamp(min=0)
        return self._score(hits + room * self.filler, length + room)


def chosen_actions(beam: Beam, actions: int) -> Tensor:
    """(B, K, A): 1 for each action that the hypothesis has taken."""
    empty = torch.zeros(*beam.history.shape[:2], actions, device=beam.history.device)
    return empty.scatter_(2, beam.history, 1.0)
