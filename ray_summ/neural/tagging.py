"""The separate selector with no decoder, as Gehrmann et al. score it."""

import numpy as np

from ray_summ.arrays import sums
from ray_summ.neural.generator_settings import TaggerSettings
from ray_summ.neural.selector import SelectorAlone
from ray_summ.summary import Summary, assemble
from ray_summ.text import Documents


class TaggerAlone(SelectorAlone):
    name = "tagger"
    settings: TaggerSettings

    def decode(self, documents: Documents) -> list[Summary]:
        if self.settings.unit == "phrases":
            return super().decode(documents)
        chances = self.model.select(documents).copied.sigmoid().double().cpu().numpy()
        means = sums(chances, documents.sentence_tokens) / np.diff(documents.sentence_tokens)
        summaries = []
        for row, text in enumerate(documents.texts):
            chosen, room = list[int](), self.settings.max_words
            for sentence in sorted(documents.sentences_of(row), key=lambda s: -means[s]):
                if (
                    len(chosen) < self.settings.sentences
                    and documents.sentence_words[sentence] <= room
                ):
                    chosen.append(sentence)
                    room -= documents.sentence_words[sentence]
            summaries.append(
                assemble(text, [[documents.sentence_span(s)] for s in sorted(chosen)], self.name)
            )
        return summaries
