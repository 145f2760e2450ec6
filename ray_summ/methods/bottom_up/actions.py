"""The actions of the grounded search, and the tables that its rules need.

Action 0 ends a part of a summary, and action 1 + i copies its passage i. Shapes: B parts,
A actions, T terms.
"""

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, firsts, number, owners, padded
from ray_summ.grounding.compressions import kept_tokens
from ray_summ.grounding.context import NONE, PREVIOUS, Context
from ray_summ.grounding.mentions import find_mentions
from ray_summ.methods.bottom_up import expected_rouge
from ray_summ.methods.bottom_up.candidates import ONE_LINE, Passage
from ray_summ.methods.bottom_up.constraints import (
    Bonus,
    Cohesion,
    Exclusive,
    Fill,
    Limit,
    RequireContext,
)
from ray_summ.methods.bottom_up.expected_rouge import ExpectedRouge
from ray_summ.methods.bottom_up.parts import FULL, Parts
from ray_summ.nn.layers import tensor
from ray_summ.text.ngrams import Ngrams

# Two sentences may share this many trigrams: as many as a name of four words has. Long ones may
# share more, in proportion to their words.
_SHARED_TRIGRAMS, _SHARED_SHARE = 2, 0.2
# A true sentence can mislead with a "Lee" who was never introduced, or without a neighbour that it
# may lean on. The penalties are in points of ROUGE; the second is for a probability of 1.
_MENTION_POINTS, _LEANING_POINTS = 1.5, 3.0
# A summary should use this share of a limit that was given. It would lose so many points if empty.
_FILLED_SHARE, _FILL_POINTS = 0.8, 30.0
_NO_ROOM = 1 << 40


class Actions:
    """A batch's passages as (B, A) tables, from which it builds the rules."""

    def __init__(
        self,
        context: Context,
        ngrams: Ngrams,
        parts: Parts,
        passages: list[list[Passage]],
        like: Tensor,
    ) -> None:
        self._context, self._ngrams, self._parts, self._like = context, ngrams, parts, like
        bounds = bounds_of([len(own) for own in passages])
        self._index, self._real = padded(bounds)
        flat = [passage for own in passages for passage in own]
        self.lines = [line for passage in flat for line in passage]
        """Those of all passages, end to end."""
        self._passage = owners(bounds_of([len(passage) for passage in flat]))
        self._part = owners(bounds)[self._passage]
        self._action = self._passage - bounds[self._part] + 1
        self._sentences = np.array([line.sentence for line in self.lines])
        self._titles = np.array([line.form == "title" for line in self.lines])
        self._intact = np.array([line.serves(context) for line in self.lines])
        self._words = self._totals([line.words for line in self.lines], _NO_ROOM)
        self._tokens, self._line, self._run_start = kept_tokens(self.lines)

    def word_limit(self) -> Limit:
        return Limit(self._words, self._by_part(self._parts.limits))

    def line_limit(self) -> Limit:
        """A title or an unfinished sentence is the whole summary."""
        most = self._parts.lines
        alone = np.array([line.form != "sentence" for line in self.lines])
        return Limit(self._totals(np.where(alone, most[self._part], 1), 0), self._by_part(most))

    def fill(self) -> Fill:
        wanted = _FILLED_SHARE * self._parts.limits * (self._parts.limits > ONE_LINE)
        return Fill(self._words, self._by_part(wanted), self._by_part(_FILL_POINTS / (wanted + 1)))

    def bonus(self, points: Floats) -> Bonus:
        """`points` has an entry for each of `lines`."""
        return Bonus(self._totals(points.astype(np.float32), 0))

    def exclusive(self, block_trigrams: bool) -> Exclusive:
        held, _ = self._count(np.arange(len(self.lines)), self._sentences)
        clashes = held @ held.transpose(1, 2)
        if block_trigrams:
            ngrams, tokens = self._ngrams, self._tokens
            previous = ngrams.previous[tokens]
            counted = (previous >= 0) & (ngrams.previous[previous] >= self._run_start)
            counted &= np.bincount(ngrams.trigrams)[ngrams.trigrams[tokens]] > 1
            counts, _ = self._count(self._line[counted], ngrams.trigrams[tokens[counted]])
            shorter = torch.minimum(self._words, self._words.transpose(1, 2))
            allowed = (_SHARED_SHARE * shorter).clamp(min=_SHARED_TRIGRAMS)
            counts = counts.clamp_(max=1)
            clashes += counts @ counts.transpose(1, 2) > allowed
        return Exclusive(clashes)

    def context(self) -> RequireContext:
        wanted = np.where(self._titles[:, None], NONE, self._context.needs[self._sentences])
        lines, columns = np.nonzero(wanted != NONE)
        needs, holds, provides = self._relations(lines, wanted[lines, columns], 1.0)
        return RequireContext(needs * (holds == 0), provides)

    def cohesion(self) -> Cohesion:
        """For names, and for sentences that lean too little for it to be a need."""
        leaning = self._context.leaning[self._sentences] * ~self._titles
        lines = np.flatnonzero(
            (leaning > 0.1) & (self._context.needs[self._sentences, PREVIOUS] == NONE)
        )
        previous = self._context.previous[self._sentences[lines]]
        weights, holds, _ = self._relations(lines, previous, leaning[lines])
        known, new = self._introductions()
        presupposes = torch.cat([known, (weights > 0) & (holds == 0)], 2).float()
        names = torch.full_like(known[:, :1], _MENTION_POINTS, dtype=torch.float32)
        costs = torch.cat([names, _LEANING_POINTS * weights.amax(1, keepdim=True)], 2)
        return Cohesion(presupposes, torch.cat([new, holds > 0], 2).float(), costs)

    def expected_rouge(self) -> ExpectedRouge:
        ngrams, tokens, parts = self._ngrams, self._tokens, self._parts
        predictions = parts.predictions
        (unigrams, words), (bigrams, pairs) = (
            self._count_tokens(ngrams.scored[tokens], ngrams.unigrams),
            self._count_tokens(ngrams.previous[tokens] >= self._run_start, ngrams.bigrams),
        )
        chance = np.hstack([predictions.unigram[words], predictions.bigram[pairs]])
        again = np.hstack(
            [predictions.again[words], np.full(pairs.shape, expected_rouge.BIGRAM_AGAIN)]
        )
        ceiling = self._floats(chance / (1 - again))[:, None]
        decay = torch.cat([unigrams, bigrams], 2).mul_(self._floats(np.log(again + 1e-9))[:, None])
        hits = (1 - decay.exp()).mul_(ceiling)
        # A speaker's label takes words, and brings few hits.
        labels = self._context.documents.speaker_words[self._sentences] * ~self._titles
        lengths = unigrams.sum(2) + self._totals(labels, 0)[:, 0]
        filler = expected_rouge.FILL_SHARE * (hits.sum(2) / (lengths + 3)).amax(1)[:, None, None]
        reference = self._by_part(parts.reference_words)
        full = FULL * reference * self._by_part((parts.limits > ONE_LINE) & (parts.lines > 1))
        return ExpectedRouge(hits, decay, ceiling, lengths, reference, full, filler)

    def _introductions(self) -> tuple[Tensor, Tensor]:
        """(B, A, T) the names that each passage takes as known, and those it introduces."""
        tokens, terms = self._tokens, self._ngrams.unigrams[self._tokens]
        later, first = (m[tokens] for m in find_mentions(self._context.documents, self._ngrams))
        needed = np.isin(terms, terms[later], kind="table")
        lines, terms = self._line[needed], terms[needed]
        known, new = (self._count(lines, terms, marks[needed])[0] > 0 for marks in (later, first))
        return known & ~new, new

    def _relations(self, lines: Ints, wanted: Ints, weights: Floats | float) -> list[Tensor]:
        """(B, A, T) the sentences that these lines want; those held; those held fully enough."""
        held = np.flatnonzero(np.isin(self._sentences, wanted) & ~self._titles)
        table = np.zeros((3, len(lines) + len(held)), np.float32)
        table[0, : len(lines)], table[1, len(lines) :] = weights, 1
        table[2, len(lines) :] = self._intact[held]
        both = np.append(lines, held), np.append(wanted, self._sentences[held])
        return [self._count(*both, row)[0] for row in table]

    def _count_tokens(self, counted: Bools, terms: Ints) -> tuple[Tensor, Ints]:
        """As `_count`, with (B, T) a token of each term."""
        tokens = self._tokens[counted]
        counts, first = self._count(self._line[counted], terms[tokens])
        return counts, np.append(tokens, 0)[first]

    def _count(
        self, lines: Ints, terms: Ints, weights: np.ndarray | None = None
    ) -> tuple[Tensor, Ints]:
        """(B, A, T) each passage's count of each of its part's terms; (B, T) an index of each."""
        order = np.argsort(self._part[lines], kind="stable")
        lines, terms = lines[order], terms[order]
        part, (count, actions) = self._part[lines], (len(self._real), self._real.shape[1] + 1)
        numbers = number(part << 40 | terms)
        first = firsts(numbers)
        bounds = np.searchsorted(part[first], np.arange(count + 1))
        index, _ = padded(bounds)
        cells = (part * actions + self._action[lines]) * index.shape[1] + numbers - bounds[part]
        counts = torch.zeros(count * actions * index.shape[1], device=self._like.device)
        added = np.ones(len(lines)) if weights is None else weights[order]
        counts.index_add_(0, tensor(cells, counts), self._floats(added))
        return counts.view(count, actions, -1), np.append(order[first], 0)[index]

    def _totals(self, values: np.ndarray | list, missing: int) -> Tensor:
        """One value a line -> (B, 1, A). END gets 0, and padding `missing`."""
        table = np.where(self._real, np.bincount(self._passage, values)[self._index], missing)
        return self._floats(np.pad(table, ((0, 0), (1, 0))))[:, None]

    def _by_part(self, values: np.ndarray) -> Tensor:
        return self._floats(values)[:, None, None]

    def _floats(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values.astype(np.float32), device=self._like.device)
