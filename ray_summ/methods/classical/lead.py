"""The `lead` method: the first sentences that fit. On news it is a hard baseline to beat."""

from collections.abc import Sequence

from ray_summ.grounding.completion import complete
from ray_summ.grounding.context import Context
from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents
from ray_summ.text.duplicates import distinct


class Lead(Summarizer[MethodSettings]):
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        summaries, budget = [], Budget.of(self.settings)
        context = Context(documents)
        for row, text in enumerate(documents.texts):
            lines = complete(context, row, lead_sentences(documents, row, budget), budget)
            summaries.append(assemble(text, lines, self.name))
        return summaries


def lead_sentences(documents: Documents, row: int, budget: Budget) -> list[int]:
    """Consecutive sentences from the first that fits. Repeats, common in a group, are skipped."""
    chosen: list[int] = []
    for sentence in distinct(documents, documents.sentences_of(row)):
        # The next sentence of a turn does not pay for the speaker's label again.
        goes_on = chosen and chosen[-1] == sentence - 1
        words = (documents.sentence_words if goes_on else documents.line_words)[sentence]
        if budget.fits(words) and (chosen or not documents.borrowed[sentence]):
            chosen.append(sentence)
            budget = budget.after(words)
        elif chosen:
            break
    return chosen
