"""The first sentences that fit: the baseline that news makes hard to beat."""

from collections.abc import Sequence

from ray_summ.methods.classical.duplicates import distinct
from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents


class Lead(Summarizer[MethodSettings]):
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        summaries, budget = [], Budget.of(self.settings)
        for row, text in enumerate(documents.texts):
            chosen = opening(documents, row, budget)
            summaries.append(assemble(text, map(documents.line, chosen), self.name))
        return summaries


def opening(documents: Documents, row: int, budget: Budget) -> list[int]:
    """A run of sentences from the first that fits, less repeats: a group's members often agree."""
    chosen: list[int] = []
    for sentence in distinct(documents, documents.sentences_of(row)):
        goes_on = chosen and chosen[-1] == sentence - 1
        words = (documents.sentence_words if goes_on else documents.line_words)[sentence]
        if budget.fits(words):
            chosen.append(sentence)
            budget = budget.after(words)
        elif chosen:
            break
    return chosen
