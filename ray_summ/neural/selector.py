"""The default model's selector with no decoder: its best whole sentences, or its phrases."""

from itertools import groupby

import numpy as np

from ray_summ.arrays import Floats, owners
from ray_summ.neural.grounding.decoding import GroundedDecoding
from ray_summ.neural.models.bottom_up import BottomUpModel
from ray_summ.neural.settings import BottomUpSettings, SelectorSettings
from ray_summ.neural.summarizer import NeuralSummarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Documents
from ray_summ.text.documents import Span


class SelectorAlone(NeuralSummarizer[SelectorSettings, BottomUpModel]):
    name = "selector"

    def decode(self, documents: Documents) -> list[Summary]:
        selection = self.model.select(documents)
        if self.settings.unit == "phrases":
            chances = selection.copied.sigmoid().cpu().numpy()
            chosen = [self._phrases(documents, row, chances) for row in range(len(documents.texts))]
        else:
            whole = BottomUpSettings(
                max_words=self.settings.max_words, shorten_sentences=False, decoder_weight=0
            )
            chosen = GroundedDecoding(self.model, documents, selection, whole).summaries()
        return [
            assemble(text, spans, self.name)
            for text, spans in zip(documents.texts, chosen, strict=True)
        ]

    def _phrases(self, documents: Documents, row: int, chances: Floats) -> list[list[Span]]:
        """The runs of likely words, one line for each sentence that has any."""
        first, last = documents.text_tokens[row : row + 2]
        best = first + np.argsort(-chances[first:last], kind="stable")[: self.settings.max_words]
        tokens = np.sort(best[chances[best] >= min(self.settings.threshold, chances[best[0]])])
        sentence_of = owners(documents.sentence_tokens)
        lines = []
        for _, line in groupby(tokens, sentence_of.__getitem__):
            kept = np.array(list(line))
            runs = np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
            lines.append([documents.span(run[0], run[-1] + 1) for run in runs])
        return lines
