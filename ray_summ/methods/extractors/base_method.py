"""The base of the methods whose network chooses whole sentences."""

from typing import TypeVar

import numpy as np
from torch import Tensor

from ray_summ.arrays import Bools, Ints, ranges, sums
from ray_summ.grounding.completion import complete
from ray_summ.grounding.context import Context
from ray_summ.methods.extractors.base_network import EncodedSentences, SentenceModel
from ray_summ.methods.extractors.settings import ExtractionSettings
from ray_summ.methods.neural import NeuralSummarizer
from ray_summ.nn.layers import tensor
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents
from ray_summ.text.ngrams import Ngrams

S = TypeVar("S", bound=ExtractionSettings)
M = TypeVar("M", bound=SentenceModel)


class Extraction(NeuralSummarizer[S, M]):
    """Greedy selection: each step takes the best sentence that fits and adds something new."""

    def decode(self, documents: Documents) -> list[Summary]:
        encoded, ngrams = self.model.read(documents), Ngrams.of(documents)
        count, longest = encoded.real.shape
        sentences = (documents.text_sentences[:-1, None] + np.arange(longest)) * encoded.real
        words, budget = documents.line_words[sentences], Budget.of(self.settings)
        taken, order = np.zeros_like(encoded.real), np.zeros((count, 0), np.int64)
        for _ in range(self.settings.sentences)[: budget.max_sentences]:
            new = self._is_new(documents, ngrams, sentences[taken])[sentences]
            allowed = encoded.real & new & budget.fits(words)
            if not len(going := np.flatnonzero(allowed.any(1))):
                break
            scores = self.scores(encoded, tensor(order, self.model.like)).float().cpu()
            best = np.where(allowed, scores.numpy(), -np.inf).argmax(1)
            order = np.column_stack([order, best])
            taken[going, best[going]] = True
            # A text with nothing allowed is charged too, which is harmless: it takes no more.
            budget = budget.after(np.take_along_axis(words, best[:, None], 1))
        context, summaries = Context(documents), []
        for row, (text, picks) in enumerate(zip(documents.texts, order, strict=True)):
            chosen = sentences[row, picks[taken[row, picks]]].tolist()
            lines = complete(context, row, chosen, Budget.of(self.settings), insist=True)
            summaries.append(assemble(text, lines, self.name))
        return summaries

    def scores(self, encoded: EncodedSentences, chosen: Tensor) -> Tensor:
        """As the network's `scores`. Override it to let the method's settings change them."""
        return self.model.scores(encoded, chosen)

    def _is_new(self, documents: Documents, ngrams: Ngrams, chosen: Ints) -> Bools:
        """Whether each sentence has a word that the chosen ones lack, and no blocked trigram."""
        bounds = documents.sentence_tokens
        written = ranges(bounds[chosen], np.diff(bounds)[chosen])

        def seen(grams: Ints) -> Bools:
            return np.isin(grams, grams[written], kind="table")

        new = sums(ngrams.scored & ~seen(ngrams.unigrams), bounds) > 0
        if self.settings.block_trigrams:
            new &= sums(seen(ngrams.trigrams), bounds) == 0
        return new
