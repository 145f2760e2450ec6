"""Stand-ins for the two networks, so that the logic around them can be tested exactly."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch

from ray_summ.grounding import context, cuts
from ray_summ.grounding.context_network import FILLER, LEANS, Scores
from ray_summ.grounding.cut_network import CUT, TITLE
from ray_summ.nn.vocabulary import SPECIAL, UNKNOWN, Vocabulary
from ray_summ.text import parse


def context_of(*texts, leans=(), filler=(), needs=(), english=True):
    """Sentences are numbered through the batch. `needs` holds pairs of needing and needed."""

    def network(documents, layout, words):
        count = len(documents.sentence_words)
        heads, pointing = np.zeros((count, 3)), np.full((count, 1), -9.0)
        heads[:, [LEANS, FILLER]] = -9
        heads[list(leans), LEANS] = heads[list(filler), FILLER] = 9
        choices = np.arange(count)[:, None]
        for needing, needed in needs:
            pointing[needing], choices[needing] = 9, needed
        return Scores(heads, pointing, choices, np.ones((count, 1), bool))

    word = len(SPECIAL) if english else UNKNOWN
    network.vocabulary = SimpleNamespace(encode=lambda documents: np.full(len(documents.ids), word))
    with patch.object(context, "shipped_context_network", lambda: network):
        return context.Context(parse(texts))


def unjudged():
    """While it is entered the context network has no say: on toy texts it gives noise."""
    return patch.object(context.Context, "_judge", lambda self, words: None)


def token_range(documents, piece):
    """The tokens of its first occurrence in the only text."""
    start = documents.texts[0].index(piece)
    return tuple(np.searchsorted(documents.starts, [start, start + len(piece)]).tolist())


def proposing(documents, cut=(), titles=(), sentence=0):
    """While it is entered, the cut network proposes these pieces of that sentence, and no more."""

    def network(inputs):
        size, first = np.diff(inputs.bounds).max(), documents.statement_starts[sentence]
        scores = torch.full((len(inputs.bounds) - 1, 2, size, size), -torch.inf)
        for kind, pieces in ((CUT, cut), (TITLE, titles)):
            for piece in pieces:
                start, end = token_range(documents, piece)
                scores[:, kind, start - first, end - first - 1] = 5
        return scores

    network.vocabulary = Vocabulary(list(SPECIAL))
    return patch.object(cuts, "shipped_cut_network", lambda: network)


def spans_of(documents, chances):
    """One sentence's proposals, from the probability of each piece."""
    starts, ends = np.array([token_range(documents, piece) for piece in chances]).T
    return cuts.Spans(starts[None], ends[None], np.array([[*chances.values()]], np.float32))
