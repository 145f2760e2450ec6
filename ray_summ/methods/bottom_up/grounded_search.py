"""Beam search in which each step copies one compression of a sentence.

Once a compression is chosen its words are fixed, so a summary takes three or four steps rather than
one for each word. The pointer-generator attends only to the candidate sentences.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ray_summ.arrays import Bools
from ray_summ.decoding.beam import Rule, Step, search
from ray_summ.decoding.rules import MinimumLength
from ray_summ.grounding.compressions import Compression
from ray_summ.grounding.statements import fragments
from ray_summ.methods.bottom_up.actions import Actions
from ray_summ.methods.bottom_up.candidates import Candidates, find_candidates
from ray_summ.methods.bottom_up.decoder import Memory, State
from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.network import SENTENCE_ACTIONS, BottomUpModel
from ray_summ.methods.bottom_up.selector import Selection
from ray_summ.methods.bottom_up.settings import BottomUpSettings
from ray_summ.nn.layers import tensor
from ray_summ.nn.vocabulary import END
from ray_summ.text import Budget, Documents
from ray_summ.text.documents import Span
from ray_summ.text.duplicates import distinct


class _Memory(NamedTuple):
    sentences: Memory
    decoder_actions: Tensor
    """(B, A) the decoder's action for each of the search's: END, or the compression's sentence."""


class GroundedSearch:
    """The search over one batch."""

    def __init__(
        self,
        model: BottomUpModel,
        documents: Documents,
        selection: Selection,
        settings: BottomUpSettings,
    ) -> None:
        self.model, self.documents, self.settings = model, documents, settings
        self.selection = selection
        self.predictions = Predictions.of(selection)
        self.candidates: Candidates = find_candidates(
            documents, selection.ngrams, self.predictions, settings
        )
        self.memory = model.sentence_memory(
            documents, selection, self.candidates.sentences, self.candidates.real
        )

    def choose(self) -> list[list[Compression]]:
        """Each text's compressions, in the order that the search took them; perhaps none."""
        if not self.candidates.compressions:
            return [[] for _ in self.documents.texts]
        settings, like = self.settings, self.selection.copied
        actions = Actions(self.documents, self.selection.ngrams, self.candidates, like)
        rules: list[Rule] = [
            actions.expected_rouge(self.predictions),
            actions.exclusive(settings.block_trigrams),
            actions.antecedent(),
            actions.cohesion(),
            actions.lead_bonus(),
            actions.word_limit(Budget.of(settings)),
            MinimumLength(1),
        ]
        decoder_actions = tensor(actions.slots + SENTENCE_ACTIONS, like)
        decoder_actions[:, END] = END
        memory = _Memory(self.memory, decoder_actions)
        state = self.model.decoder.start(self.memory)
        results = search(self._step, memory, state, rules, settings.beam, settings.candidates)
        return [
            [actions.compression(text, action) for action in result.actions]
            for text, result in enumerate(results)
        ]

    def summaries(self) -> list[list[list[Span]]]:
        return [self.spans(text, compressions) for text, compressions in enumerate(self.choose())]

    def spans(self, text: int, compressions: list[Compression]) -> list[list[Span]]:
        """The summary's sentences in source order."""
        if not compressions:
            return self._first_lines(text)
        documents, sentences = self.documents, self.candidates.sentences[text]
        return [
            documents.line(
                sentences[compression.slot], [documents.span(*part) for part in compression.kept]
            )
            for compression in sorted(compressions, key=lambda compression: compression.slot)
        ]

    def _step(self, memory: _Memory, state: State, history: Tensor) -> Step:
        mapping = memory.decoder_actions[:, None].expand(-1, history.shape[1], -1)
        if not self.settings.decoder_weight:
            return Step(torch.zeros(mapping.shape, device=mapping.device), state)
        (end, gate, attention), state = self.model.decoder.step(
            memory.sentences, state, mapping.gather(2, history), SENTENCE_ACTIONS
        )
        scores = torch.cat([end, (gate * attention + 1e-9).log()], 2)
        return Step(scores.gather(2, mapping) * self.settings.decoder_weight, state)

    @cached_property
    def _complete(self) -> Bools:
        documents = self.documents
        return ~fragments(documents, self.candidates.layout) & (documents.sentence_words > 1)

    def _first_lines(self, text: int) -> list[list[Span]]:
        """For a text with no statement that stands alone, such as a list: its first lines.

        If the very first is too long, they start at the first that fits and is no fragment. They
        stop where no quotation is open if they can.
        """
        documents = self.documents
        sentences = np.array(list(distinct(documents, documents.sentences_of(text))))
        if not (code := documents.shows_code[sentences]).all():
            sentences = sentences[~code]
        words, budget = documents.line_words[sentences], Budget.of(self.settings)
        may_start = True if budget.fits(words[0]) else self._complete[sentences]
        taken = sentences[budget.first_run(words, may_start)]
        closed = np.flatnonzero(~documents.ends_quoted[taken])
        taken = taken[: closed[-1] + 1] if len(closed) else taken
        return [documents.line(sentence) for sentence in taken]
