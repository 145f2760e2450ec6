"""The ROUGE that a summary can expect, from the selector's predictions about the unseen reference.

A term is a word or a bigram. The reference has it with probability p, and having had it k times
has it once more with probability r. So c uses of it expect p (1 - r^c) / (1 - r) hits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Floats
from ray_summ.decoding.beam import Beam, Step
from ray_summ.methods.bottom_up.selector import Selection
from ray_summ.nn.vocabulary import END
from ray_summ.text import Documents

# The r of every bigram: the selector does not predict it, as a reference seldom repeats one.
BIGRAM_AGAIN = 0.05
# A word's r stays below 1, so that p / (1 - r) is finite.
_MOST_AGAIN = 0.95
# An unfinished summary is assumed to grow to this many times the reference's length,
_FILL_LENGTH = 1.2
# with words that bring this share of the hits of the best action's, which can be taken only once.
FILL_SHARE = 0.6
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
    could_stop: Floats
    """The sentence could end after the token."""
    reference_words: Floats
    """(texts,)"""

    @classmethod
    def of(cls, selection: Selection) -> "Predictions":
        ngrams = selection.ngrams
        unigram, again, bigram, could_stop = (
            logits.sigmoid().cpu().numpy()
            for logits in (
                selection.unigram,
                selection.unigram_again,
                selection.bigram,
                selection.could_stop,
            )
        )
        # A closing quotation mark or bracket takes the judgement of the word before it.
        last_word = np.maximum.accumulate(np.arange(len(ngrams.scored)) * ngrams.scored)
        return cls(
            unigram=unigram[ngrams.unigrams] * ngrams.scored,
            again=np.minimum(again, _MOST_AGAIN)[ngrams.unigrams],
            bigram=bigram * (ngrams.previous >= 0),
            could_stop=could_stop[last_word],
            reference_words=selection.log_length.exp().cpu().numpy(),
        )

    def sentence_scores(self, documents: Documents) -> Floats:
        """Each sentence's expected hits per word, lowered for short sentences."""
        hits = documents.statement_sums(self.unigram * (1 - self.again) + 2 * self.bigram)
        return hits / (documents.statement_sums(self.unigram > 0) + _SHORT_SENTENCE_HANDICAP)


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
        room = (_FILL_LENGTH * self.reference - length).clamp(min=0)
        return self._score(hits + room * self.filler, length + room)


def chosen_actions(beam: Beam, actions: int) -> Tensor:
    """(B, K, A): 1 for each action that the hypothesis has taken."""
    empty = torch.zeros(*beam.history.shape[:2], actions, device=beam.history.device)
    return empty.scatter_(2, beam.history, 1.0)
