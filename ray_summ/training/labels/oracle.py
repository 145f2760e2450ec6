"""Greedy oracle labels: the sentences whose ROUGE against the reference is highest."""

from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, owners, sums
from ray_summ.text import Documents
from ray_summ.text.ngrams import Ngrams
from ray_summ.training.labels.overlap import Overlap

STEPS = 3


class Oracle(NamedTuple):
    chosen: Ints
    """(B, STEPS) sentences, counted within their text, in the order of choice; then -1."""
    gains: Floats
    """(B, STEPS, 2, S) what each sentence would add to ROUGE-1 and ROUGE-2 F at each step."""

    def labels(self) -> Bools:
        """(B, S)"""
        return (self.chosen[..., None] == np.arange(self.gains.shape[3])).any(1)


def greedy_oracle(documents: Documents, references: Documents, real: Bools) -> Oracle:
    """Adds the sentence that most raises ROUGE-1 + ROUGE-2 F, until none does.

    `real` is (B, S): which of each text's first S sentences may be chosen.
    """
    ngrams = Ngrams.of(documents)
    overlap = Overlap(documents, ngrams, references)
    sentences = (documents.text_sentences[:-1, None] + np.arange(real.shape[1])) * real
    unigrams = (ngrams.unigrams, ngrams.scored, overlap.unigram_counts(), overlap.reference_words)
    bigrams = (
        ngrams.bigrams,
        ngrams.previous >= 0,
        overlap.bigram_counts(),
        overlap.reference_pairs,
    )
    scores = [_Rouge(documents, *order) for order in (unigrams, bigrams)]
    free, rows = real.copy(), np.arange(len(real))
    chosen, gains = np.full((len(real), STEPS), -1), []
    for step in range(STEPS):
        gains.append(np.stack([score.gains()[sentences] for score in scores], 1))
        total = np.where(free, gains[-1].sum(1), 0)
        going = rows[total.max(1) > 1e-9]
        chosen[going, step] = best = total[going].argmax(1)
        free[going, best] = False
        for score in scores:
            score.add(sentences[going, best])
    return Oracle(chosen, np.stack(gains, 1))


class _Rouge:
    """The ROUGE-N F of a growing summary of each text. Only shared n-grams are looked at."""

    def __init__(
        self, documents: Documents, grams: Ints, counted: Bools, wanted: Ints, lengths: Ints
    ) -> None:
        """`wanted` is how often the reference has each n-gram; `lengths` how many it has in all."""
        keys = owners(documents.sentence_tokens) * len(wanted) + grams
        pairs, self.counts = np.unique(keys[counted & (wanted[grams] > 0)], return_counts=True)
        self.sentence, self.gram = np.divmod(pairs, len(wanted))
        self.sizes = sums(counted, documents.sentence_tokens)
        self.text = owners(documents.text_sentences)
        self.wanted, self.lengths, self.hits = wanted, lengths.copy(), np.zeros(len(lengths))

    def gains(self) -> Floats:
        """(sentences,)"""
        hits, lengths = self.hits[self.text], self.lengths[self.text]
        after = (hits + self._new_hits()) / np.maximum(lengths + self.sizes, 1)
        return 2 * (after - hits / np.maximum(lengths, 1))

    def add(self, sentences: Ints) -> None:
        """At most one of each text."""
        self.hits[self.text[sentences]] += self._new_hits()[sentences]
        self.lengths[self.text[sentences]] += self.sizes[sentences]
        own = np.isin(self.sentence, sentences)
        self.wanted[self.gram[own]] -= self.counts[own]

    def _new_hits(self) -> np.ndarray:
        found = self.wanted[self.gram].clip(0, self.counts)
        return np.bincount(self.sentence, found, len(self.sizes))
