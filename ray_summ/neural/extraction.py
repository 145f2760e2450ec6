"""The methods that choose whole sentences with a network."""

import numpy as np

from ray_summ.arrays import Bools, Ints, ranges, sums
from ray_summ.neural.family_settings import ExtractionSettings
from ray_summ.neural.layers import tensor
from ray_summ.neural.models.sentences import SentenceModel
from ray_summ.neural.ngrams import Ngrams
from ray_summ.neural.summarizer import NeuralSummarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Documents


class Extraction(NeuralSummarizer[ExtractionSettings, SentenceModel]):
    """Again and again takes the best sentence that fits and is no repeat."""

    def decode(self, documents: Documents) -> list[Summary]:
        reading, ngrams = self.model.read(documents), Ngrams.of(documents)
        count, longest = reading.real.shape
        sentences = (documents.text_sentences[:-1, None] + np.arange(longest)) * reading.real
        words, room = documents.line_words[sentences], np.full(count, self.settings.max_words)
        taken, order = np.zeros_like(reading.real), np.zeros((count, 0), np.int64)
        for _ in range(self.settings.sentences):
            new = self._is_new(documents, ngrams, sentences[taken])[sentences]
            allowed = reading.real & new & (words <= room[:, None])
            if not len(going := np.flatnonzero(allowed.any(1))):
                break
            scores = self.model.scores(reading, tensor(order, self.model.like)).float().cpu()
            best = np.where(allowed, scores.numpy(), -np.inf).argmax(1)
            order = np.column_stack([order, best])
            taken[going, best[going]] = True
            room[going] -= words[going, best[going]]
        return [
            assemble(text, map(documents.line, own[chosen]), self.name)
            for text, own, chosen in zip(documents.texts, sentences, taken, strict=True)
        ]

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


class SummaRuNNerMethod(Extraction):
    name = "summarunner"


class NeuSumMethod(Extraction):
    name = "neusum"


class BertSumMethod(Extraction):
    name = "bertsum"
