"""Beam search in which each step copies a compression of a sentence, with the context it needs.

Once a compression is chosen its words are fixed, so a summary takes three or four steps rather than
one for each word.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Floats, sums
from ray_summ.decoding.beam import Rule, Step, search
from ray_summ.decoding.rules import MinimumLength
from ray_summ.grounding.completion import complete
from ray_summ.grounding.compressions import Compression, kept_tokens
from ray_summ.grounding.context import Context
from ray_summ.methods.bottom_up.actions import Actions
from ray_summ.methods.bottom_up.candidates import ONE_LINE, find_passages
from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.judging import judge
from ray_summ.methods.bottom_up.network import BottomUpModel
from ray_summ.methods.bottom_up.parts import plan_parts
from ray_summ.methods.bottom_up.settings import BottomUpSettings
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents

# Rewards and penalties, in points of ROUGE, for what ROUGE cannot see. A text's first sentence
# introduces what the others take as known. It counts for more in a short text, which has no second
# place to name its subject: the points are for texts of so many words, and in proportion between.
_LEAD_WORDS, _LEAD_POINTS = (130, 260), (9.0, 2.0)
_LINE_LEAD_POINTS = 6.0
# For a sentence that overturns an earlier one, and against one that may be filler.
_OUTCOME_POINTS, _FILLER_POINTS = 12.0, 1.0
# Against each nat of a compression's risk: in a summary of several lines, and in one of one.
_RISK_POINTS, _LINE_RISK_POINTS = 3.0, 10.0
# Against each line of a one-line summary, by its form.
_FORM_POINTS = {"sentence": 3.0, "title": 6.0, "opening": 10.0}
# The decoder's usual cost of a word, in nats, which would otherwise make it prefer short lines.
_NATS_A_WORD = 0.8


class GroundedSearch:
    """The search over one batch."""

    def __init__(
        self, model: BottomUpModel, documents: Documents, settings: BottomUpSettings
    ) -> None:
        self.model, self.documents, self.settings = model, documents, settings
        self.selection = model.select(documents, settings.max_words or 0)
        self.predictions = Predictions.of(self.selection)
        self.context = Context(documents)
        self.parts = plan_parts(self.context, self.selection.ngrams, self.predictions, settings)
        self.passages = find_passages(self.context, self.parts, settings.shorten_sentences)

    def choose(self) -> list[list[Compression]]:
        """Each text's lines, in the text's order; perhaps none."""
        chosen: list[dict[int, Compression]] = [{} for _ in self.documents.texts]
        for text, own, actions in zip(
            self.parts.texts, self.passages, self._search(), strict=False
        ):
            for line in (line for action in actions for line in own[action - 1]):
                # Two parts may have needed the same sentence.
                earlier = chosen[text].setdefault(line.sentence, line)
                chosen[text][line.sentence] = max(earlier, line, key=_fullness)
        return [[lines[sentence] for sentence in sorted(lines)] for lines in chosen]

    def summaries(self, method: str) -> list[Summary]:
        documents, found = self.documents, []
        references = np.bincount(self.parts.texts, self.parts.reference_words)
        for row, (text, chosen) in enumerate(zip(documents.texts, self.choose(), strict=True)):
            if chosen:
                lines = [line.line(documents) for line in chosen]
                confidence = self._confidence(chosen, references[row])
            else:  # It has no statement that fits, as a list of headings has none.
                budget = Budget.of(self.settings)._replace(max_words=self.settings.whole_words)
                lines = complete(self.context, row, (), budget, documents.sentences_of(row))
                confidence = 0.0
            found.append(replace(assemble(text, lines, method), confidence=confidence))
        return found

    def _search(self) -> list[list[int]]:
        if not any(self.passages):
            return []
        settings, like = self.settings, self.selection.copied
        actions = Actions(self.context, self.selection.ngrams, self.parts, self.passages, like)
        limit = actions.word_limit()
        rules: list[Rule] = [
            actions.expected_rouge(),
            actions.exclusive(settings.block_trigrams),
            actions.context(),
            actions.cohesion(),
            actions.bonus(self._points(actions.lines)),
            limit,
            actions.line_limit(),
            MinimumLength(1),
        ]
        if settings.max_words:
            rules.append(actions.fill())
        start, steps = limit.most[..., 0], 2 * settings.candidates
        results = search(_no_preference, limit.sizes, start, rules, settings.beam, steps)
        return [result.actions for result in results]

    def _points(self, lines: list[Compression]) -> Floats:
        documents, context = self.documents, self.context
        sentences = np.array([line.sentence for line in lines])
        texts = documents.texts_at(documents.sentence_tokens[sentences])
        lengths = sums(documents.sentence_words, documents.text_sentences)[texts]
        one_line = self.settings.word_limit <= ONE_LINE
        points = np.interp(lengths, _LEAD_WORDS, _LEAD_POINTS)
        points = np.maximum(points, _LINE_LEAD_POINTS * one_line) * (
            sentences == context.leads[texts]
        )
        points += (_OUTCOME_POINTS * context.outcomes() - _FILLER_POINTS * context.filler)[
            sentences
        ]
        risks = np.array([line.risk for line in lines])
        if not one_line:
            return points - _RISK_POINTS * risks
        points -= _LINE_RISK_POINTS * risks + [_FORM_POINTS[line.form] for line in lines]
        if self.settings.decoder_weight:
            nats = judge(self.model, documents, self.selection, lines)
            nats += _NATS_A_WORD * np.array([line.words for line in lines])
            points += self.settings.decoder_weight * nats
        return points

    def _confidence(self, lines: list[Compression], reference_words: float) -> float:
        terms, tokens = self.selection.ngrams.unigrams, kept_tokens(lines)[0]
        sound = np.exp(-np.mean([line.risk for line in lines]))
        return float(self.predictions.rouge1(terms, tokens, reference_words) * sound)


def _fullness(line: Compression) -> tuple[bool, int]:
    return not line.cut_short, line.words


def _no_preference(sizes: Tensor, state: Tensor, history: Tensor) -> Step:
    """The rules give all of an action's score."""
    return Step(torch.zeros_like(sizes).repeat(1, history.shape[1], 1), state)
