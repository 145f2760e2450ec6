"""What the methods that score sentences share: which may be chosen, and how many at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import ClassVar, TypeVar

import numpy as np
from pydantic import Field

from ray_summ.arrays import Bools, Floats, Ints, owners, sums
from ray_summ.grounding.completion import Line, by_sentence, complete
from ray_summ.grounding.context import NONE, PREVIOUS
from ray_summ.methods.classical.tfidf import Vectors, rescale, vectorize
from ray_summ.settings import MethodSettings
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary, assemble
from ray_summ.text import Budget, Documents
from ray_summ.text.duplicates import distinct

_FEWEST_TERMS, _LIKELY_FILLER = 3, 0.5


class ScoreSettings(MethodSettings):
    position: float = Field(1.0, ge=0, le=100)
    """How much early sentences are favoured: 0 not at all, 1 up to twice the score."""


S = TypeVar("S", bound=ScoreSettings)


class SentenceRanker(Summarizer[S]):
    """Scores every sentence of a batch at once, then chooses text by text."""

    uses_query = True
    longest_candidate: ClassVar[int] = 1
    """The longest candidate, as a multiple of `max_words`."""

    def score(self, vectors: Vectors) -> Floats:
        return vectors.relevance()

    def choose(
        self, vectors: Vectors, scores: Floats, row: int, ranked: Iterator[int]
    ) -> list[Line]:
        """One text's lines, in any order, from its candidates, the best first."""
        documents, chosen, budget = vectors.documents, [], Budget.of(self.settings)
        for sentence in ranked:
            if budget.fits(words := documents.line_words[sentence]):
                chosen.append(sentence)
                budget = budget.after(words)
                if budget.nearly_full:
                    break
        return whole_lines(documents, chosen)

    def _run_from(self, documents: Documents, row: int, best: int) -> list[Line]:
        """One unbroken stretch: pieces from here and there would read as one false sentence."""
        onward = np.arange(best, documents.text_sentences[row + 1])
        taken = Budget.of(self.settings).first_run(documents.line_words[onward])
        return whole_lines(documents, onward[taken].tolist())

    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        vectors = vectorize(documents, queries)
        scores = self.score(vectors) * (1 + self.settings.position * vectors.earliness())
        # Rounded, so that scores which are equal on paper tie, and the earlier sentence wins.
        scores = rescale(scores, documents.text_sentences).round(9)
        texts = owners(documents.text_sentences)
        order = np.lexsort((-scores, texts))
        context, budget = vectors.context, Budget.of(self.settings)
        usable = context.statements & (context.filler < _LIKELY_FILLER)
        candidates = self._candidates(vectors)
        summaries = []
        for row, text in enumerate(documents.texts):
            own = order[slice(*documents.text_sentences[row : row + 2])]
            ranked = own[candidates[own]].tolist()
            if ranked and documents.broken[ranked[0]]:
                lines = self._run_from(documents, row, ranked[0])
            else:
                chosen = self.choose(vectors, scores, row, distinct(documents, ranked))
                kept = by_sentence(documents, row, chosen)
                best_first = sorted(kept, key=lambda sentence: (-scores[sentence], sentence))
                leaning = own[context.needs[own, PREVIOUS] != NONE]
                spares = chain(ranked, leaning[usable[leaning]].tolist())
                lines = complete(context, row, best_first, budget, spares, kept)
            summaries.append(assemble(text, lines, self.name))
        return summaries

    def _candidates(self, vectors: Vectors) -> Bools:
        """The sentences that can be read out of context, or all if those are too few.

        A piece of a quotation would lose its speaker, and "He" would seem to mean someone else.
        """
        documents, budget = vectors.documents, Budget.of(self.settings)
        bounds, words = documents.text_sentences, documents.line_words
        leans = (vectors.context.needs[:, PREVIOUS] != NONE) & (vectors.matches == 0)
        standalone = vectors.context.statements & ~leans
        standalone &= np.diff(vectors.matrix.indptr) >= _FEWEST_TERMS
        standalone &= documents.statement_sums(vectors.columns >= 0) >= _FEWEST_TERMS
        too_few = sums(words * (standalone & budget.fits(words)), bounds) < budget.max_words / 4
        short_enough = budget.scaled(self.longest_candidate).fits(words)
        return (standalone | too_few[owners(bounds)]) & short_enough & ~documents.borrowed


def whole_lines(documents: Documents, sentences: Iterable[int]) -> list[Line]:
    return [documents.line(sentence) for sentence in sentences]


def shortlists(
    documents: Documents, ranked: Iterator[int], size: int, budget: Budget
) -> Iterator[tuple[Ints, Budget]]:
    """The best `size` sentences, in the text's order, with the budget that they may fill.

    A long summary needs more to choose from. Those come as lists of under twice `size` that share
    the budget, so that the work grows in proportion to it.
    """
    best: list[int] = []
    total = 0
    for sentence in ranked:
        best.append(sentence)
        total += documents.line_words[sentence]
        if len(best) >= size and total >= 2 * budget.max_words:
            break
    if best:
        for part in np.array_split(np.sort(best), max(1, len(best) // size)):
            yield part, Budget(int(budget.max_words * documents.line_words[part].sum() // total))
