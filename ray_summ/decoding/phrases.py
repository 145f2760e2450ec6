"""A summary of phrases: the words that a content selector finds likeliest, with no decoder."""

from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
from torch import Tensor

from ray_summ.arrays import Ints, owners
from ray_summ.text import Budget, Documents
from ray_summ.text.documents import Span


def phrases(
    documents: Documents, copied: Tensor, threshold: float, budget: Budget
) -> list[list[list[Span]]]:
    """For each text, the runs of likely words: one line for each sentence that has any.

    `copied` is each token's logit of being in a copied span. If that makes too many lines, the
    words come from the sentences in which their probabilities add up to most.
    """
    chances, sentence_of = copied.sigmoid().cpu().numpy(), owners(documents.sentence_tokens)

    def likeliest(tokens: Ints) -> Ints:
        # Each token is charged as a word: without its neighbours, it may stand as one.
        best = tokens[np.argsort(-chances[tokens], kind="stable")[: budget.room]]
        return np.sort(best[chances[best] >= min(threshold, chances[best[0]])])

    def lines(first: int, last: int) -> Iterator[list[Span]]:
        tokens = likeliest(np.arange(first, last))
        sentences, owner = np.unique(sentence_of[tokens], return_inverse=True)
        if not budget.allows(len(sentences)):
            order = np.argsort(-np.bincount(owner, chances[tokens]), kind="stable")
            inside = np.isin(sentence_of[first:last], sentences[order[: budget.max_sentences]])
            tokens = likeliest(first + np.flatnonzero(inside))
        for _, line in groupby(tokens, sentence_of.__getitem__):
            kept = np.array(list(line))
            runs = np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
            yield [documents.span(run[0], run[-1] + 1) for run in runs]

    return [list(lines(first, last)) for first, last in pairwise(documents.text_tokens)]
