"""The actions of the grounded search, and the tables that its rules need.

Action 0 ends a summary, and action 1 + i copies the text's compression i. Shapes: B texts,
A actions, T terms.
"""

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import (
    Bools,
    Floats,
    Ints,
    bounds_of,
    firsts,
    number,
    owners,
    padded,
    ranges,
    sums,
)
from ray_summ.grounding.anaphora import Antecedent
from ray_summ.grounding.compressions import Compression
from ray_summ.grounding.mentions import find_mentions
from ray_summ.methods.bottom_up import expected_rouge
from ray_summ.methods.bottom_up.candidates import Candidates
from ray_summ.methods.bottom_up.constraints import (
    Bonus,
    Cohesion,
    Exclusive,
    RequireAntecedent,
    WordLimit,
)
from ray_summ.methods.bottom_up.expected_rouge import ExpectedRouge, Predictions
from ray_summ.nn.layers import tensor
from ray_summ.text import Budget, Documents
from ray_summ.text.ngrams import Ngrams

# Two sentences may share this many trigrams: as many as a name of four words has.
_SHARED_TRIGRAMS = 2
# Rewards and penalties, in points of ROUGE, for what ROUGE cannot see. A text's first sentence
# introduces what the others take as known.
# It counts for more in a short text, which has no second place to name its subject: the points are
# for texts of so many words, and in proportion between them.
_LEAD_WORDS, _LEAD_POINTS = (100, 200), (5.0, 2.0)
# A true sentence can mislead with a "Mr Lee" who was never introduced, or after a jump of over
# _NEAR sentences into another paragraph.
_MENTION_POINTS, _JUMP_POINTS, _NEAR = 2.0, 1.5, 3


class Actions:
    """A batch's compressions as (B, A) tables, from which it builds the rules."""

    def __init__(
        self, documents: Documents, ngrams: Ngrams, candidates: Candidates, like: Tensor
    ) -> None:
        self._documents, self._ngrams, self._like = documents, ngrams, like
        self._leads, self._paragraphs = candidates.leads, owners(candidates.layout.paragraphs)
        self._compressions = compressions = candidates.compressions
        self._text = np.array([compression.text for compression in compressions], np.int64)
        self._bounds = np.searchsorted(self._text, np.arange(len(documents.texts) + 1))
        self._index, self._real = padded(self._bounds)
        self._action = np.arange(len(compressions)) - self._bounds[self._text] + 1
        self.slots = self._table([compression.slot for compression in compressions], 0)
        self._sentences = np.take_along_axis(candidates.sentences, self.slots, 1)
        self._exists = self._table(np.ones(len(compressions), bool), False)
        self._intact = self._table([not each.cut_short for each in compressions], False)

        # Every token of every compression, end to end.
        starts, ends = np.array(
            [part for compression in compressions for part in compression.kept]
        ).T
        parts = owners(bounds_of([len(compression.kept) for compression in compressions]))
        self._tokens = ranges(starts, ends - starts)
        self._owner = np.repeat(parts, ends - starts)
        self._part_start = np.repeat(starts, ends - starts)

    def compression(self, text: int, action: int) -> Compression:
        return self._compressions[self._bounds[text] + action - 1]

    def word_limit(self, budget: Budget) -> WordLimit:
        # Joining can only merge words, and a compression's first token may have been inside one.
        first = np.diff(self._owner, prepend=-1) > 0
        counts = np.bincount(self._owner, self._documents.word_starts[self._tokens] | first)
        words = self._table(counts.astype(np.int64), budget.max_words + 1)
        words += self._documents.speaker_words[self._sentences]
        words[:, 0] = 0
        return WordLimit(tensor(words[:, None], self._like), budget)

    def exclusive(self, block_trigrams: bool) -> Exclusive:
        clashes = self._pairs(self._sentences[:, :, None] == self._sentences[:, None])
        if block_trigrams:
            ngrams, tokens = self._ngrams, self._tokens
            whole = (ngrams.previous[tokens] >= 0) & (
                ngrams.previous[ngrams.previous[tokens]] >= self._part_start
            )
            repeated = np.bincount(ngrams.trigrams)[ngrams.trigrams[tokens]] > 1
            counts, _ = self._count(whole & repeated, ngrams.trigrams[tokens])
            clashes = clashes + (counts @ counts.transpose(1, 2) > _SHARED_TRIGRAMS)
        return Exclusive(clashes)

    def antecedent(self) -> RequireAntecedent:
        reach = self._table([compression.antecedent for compression in self._compressions], 0)
        distance = self._sentences[:, None] - self._sentences[:, :, None]
        supports = (distance > 0) & (distance <= reach[:, None])
        supports &= self._intact[:, :, None] | (reach[:, None] != Antecedent.PREVIOUS)
        anaphoric = reach != Antecedent.NONE
        return RequireAntecedent(tensor(anaphoric[:, None], self._like), self._pairs(supports))

    def cohesion(self) -> Cohesion:
        words, passages = self._introductions(), self._surroundings()
        presupposes, introduces = (torch.cat(two, 2) for two in zip(words, passages, strict=True))
        costs = np.repeat([_MENTION_POINTS, _JUMP_POINTS], [words[0].shape[2], self.slots.shape[1]])
        return Cohesion(presupposes, introduces, self._floats(costs).expand(len(self.slots), 1, -1))

    def lead_bonus(self) -> Bonus:
        first = self._exists & (self._sentences == self._leads[:, None])
        words = sums(self._documents.sentence_words, self._documents.text_sentences)
        points = np.interp(words, _LEAD_WORDS, _LEAD_POINTS)
        # A cut may lose what qualifies the sentence, so it earns no more than in a long text.
        points = np.where(self._intact, points[:, None], _LEAD_POINTS[-1])
        return Bonus(self._floats((first * points)[:, None]))

    def expected_rouge(self, predictions: Predictions) -> ExpectedRouge:
        ngrams, tokens = self._ngrams, self._tokens
        scored = ngrams.scored[tokens]
        linked = ngrams.previous[tokens] >= self._part_start
        unigrams, first_unigram = self._count(scored, ngrams.unigrams[tokens])
        bigrams, first_bigram = self._count(linked, ngrams.bigrams[tokens])
        chance = np.hstack([predictions.unigram[first_unigram], predictions.bigram[first_bigram]])
        again = np.hstack(
            [
                predictions.again[first_unigram],
                np.full(first_bigram.shape, expected_rouge.BIGRAM_AGAIN),
            ]
        )
        ceiling = self._floats(chance / (1 - again))[:, None]
        decay = torch.cat([unigrams, bigrams], 2).mul_(self._floats(np.log(again + 1e-9))[:, None])
        hits = (1 - decay.exp()).mul_(ceiling)
        lengths = unigrams.sum(2)
        density = (hits.sum(2) / (lengths + 3)).amax(1)
        reference = self._floats(predictions.reference_words)[:, None, None]
        filler = expected_rouge.FILL_SHARE * density[:, None, None]
        return ExpectedRouge(hits, decay, ceiling, lengths, reference, filler)

    def _introductions(self) -> tuple[Tensor, Tensor]:
        """(B, A, T) the words that each compression takes as known, and those it introduces."""
        tokens, terms = self._tokens, self._ngrams.unigrams[self._tokens]
        later, first = (marks[tokens] for marks in find_mentions(self._documents, self._ngrams))
        needed = np.isin(terms, terms[later], kind="table")
        known, new = (self._count(needed, terms, marks)[0] > 0 for marks in (later, first))
        return known & ~new, new

    def _surroundings(self) -> tuple[Tensor, Tensor]:
        """(B, A, A) each compression past the lead's paragraph presupposes one just before it.

        The subject may have changed in between. After a speaker's label, readers expect that.
        """
        sentences, paragraphs = self._sentences, self._paragraphs[self._sentences]
        distance = sentences[:, None] - sentences[:, :, None]
        near = (distance <= _NEAR) | (paragraphs[:, None] == paragraphs[:, :, None])
        distant = paragraphs > self._paragraphs[self._leads][:, None]
        distant &= self._exists & (self._documents.speaker_words[sentences] == 0)
        return torch.diag_embed(self._floats(distant)), self._pairs(near & (distance > 0))

    def _count(
        self, counted: Bools, terms: Ints, weights: Bools | None = None
    ) -> tuple[Tensor, Ints]:
        """(B, A, T) each compression's count of each of its text's terms; (B, T) a token of each.

        With `weights`, the terms are the same and only the marked tokens add to their counts.
        """
        owner, numbers = self._owner[counted], number(terms[counted])
        first = firsts(numbers)
        bounds = np.searchsorted(self._text[owner[first]], np.arange(len(self._bounds)))
        index, _ = padded(bounds)
        text, (count, actions), width = self._text[owner], self.slots.shape, index.shape[1]
        cells = tensor(
            (text * actions + self._action[owner]) * width + numbers - bounds[text], self._like
        )
        counts = torch.zeros(count * actions * width, device=cells.device)
        counts.index_add_(
            0, cells, self._floats((counted if weights is None else weights)[counted])
        )
        return counts.view(count, actions, width), np.append(self._tokens[counted][first], 0)[index]

    def _table(self, values: np.ndarray | list, missing: int) -> np.ndarray:
        """One value a compression -> (B, A). END and padding get `missing`."""
        table = np.where(self._real, np.asarray(values)[self._index], missing)
        return np.pad(table, ((0, 0), (1, 0)), constant_values=missing)

    def _pairs(self, related: Bools) -> Tensor:
        return self._floats(related & self._exists[:, None] & self._exists[:, :, None])

    def _floats(self, values: Floats | Bools) -> Tensor:
        return torch.as_tensor(values.astype(np.float32), device=self._like.device)
