"""The first sentences that fit: the baseline that news makes hard to beat."""

from collections.abc import Sequence

from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Documents


class Lead(Summarizer[MethodSettings]):
    name = "lead"

    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        summaries = []
        for row, text in enumerate(documents.texts):
            chosen, room = [], self.settings.max_words
            for sentence in documents.sentences_of(row):
                if documents.sentence_words[sentence] <= room:
                    chosen.append([documents.sentence_span(sentence)])
                    room -= documents.sentence_words[sentence]
                elif chosen:
                    break
            summaries.append(assemble(text, chosen, self.name))
        return summaries
