"""Trains the context network, on a CPU, in a few minutes.

Its word embeddings are pretrained and stay as they are, so that a cue in new words is still near
those that it has seen.
"""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_summ.arrays import Bools, Floats, Ints, owners, places
from ray_summ.grounding.context_network import (
    FILLER,
    LEANS,
    NO_NEED,
    Backend,
    ContextNetwork,
    Scores,
    shapes,
)
from ray_summ.grounding.layout import Layout
from ray_summ.grounding.weights import save_network
from ray_summ.nn.layers import take
from ray_summ.nn.vocabulary import UNKNOWN, Vocabulary, document_frequencies
from ray_summ.text import Documents, parse
from ray_summ.text.tokens import tokenize, words
from ray_summ.training.embeddings import pretrained_embeddings
from ray_summ.training.grounding.context_labels import (
    Marked,
    Splicer,
    from_marks,
    padded,
    plain_runs,
)
from ray_summ.training.grounding.fitting import average_precision, fit
from ray_summ.training.settings import TrainingSettings

_VOCABULARY, _EMBEDDING = 22_000, 112
_BATCH, _RATE, _DROPOUT, _WORD_DROPOUT = 32, 3e-3, 0.25, 0.12
# In each round, the network sees every labelled text, and this many new splices.
_SPLICES = 7_000
# The texts that were written for their traps have only some of their other marks.
_TRAPS_JUDGED = 0.1
_PRONOUNS = words("he she they his her their its")
_NONE, _UNKNOWN_NEED = -1, -2


class Step(NamedTuple):
    documents: Documents
    layout: Layout
    flags: Bools
    """(sentences, 2) by LEANS and FILLER."""
    judged: Floats
    """(sentences, 2) how sure each flag is."""
    needed: Ints

    @classmethod
    def of(cls, texts: Sequence[Marked]) -> "Step":
        documents = parse([each.prose for each in texts])
        count = len(documents.sentence_words)
        flags, needed = np.zeros((count, 2), bool), np.full(count, _NONE)
        judged = np.array([[each.judged] * 2 for each in texts], float)[
            owners(documents.text_sentences)
        ]
        for first, (_, marks, _) in zip(documents.text_sentences, texts, strict=False):
            anchors = {mark.lower(): first + at for at, mark in marks[::-1] if mark.isupper()}
            for at, mark in marks:
                if mark == ".":
                    judged[first + at] = 1
                elif mark in "<x":
                    flags[first + at, LEANS if mark == "<" else FILLER] = True
                elif not mark.isupper():
                    needed[first + at] = anchors.get(mark, _UNKNOWN_NEED)
        # Labellers often leave these unmarked where the pronoun means the text's main subject.
        opens = documents.among(_PRONOUNS).take(documents.statement_starts, mode="clip")
        flags[:, LEANS] |= opens & (places(documents.text_sentences) > 0)
        return cls(documents, Layout(documents), flags, np.maximum(judged, flags), needed)


class Learner(nn.Module):
    def __init__(self, vocabulary: Vocabulary, vectors: Tensor) -> None:
        super().__init__()
        self.learned = nn.ParameterDict(
            {
                name: torch.randn(shape) * (0.5 * shape[0] ** -0.5 if len(shape) > 1 else 0.1)
                for name, shape in shapes(vectors.shape[1]).items()
            }
        )
        backend = Backend(torch.as_tensor, take, torch.cat, torch.relu, _maxima, self._dropout)
        weights = {"embedding.weight": 0.5 * vectors, **self.learned}
        self.network, self.rng = (
            ContextNetwork(weights, vocabulary, backend),
            np.random.default_rng(0),
        )

    def forward(self, step: Step) -> tuple[Scores, Tensor]:
        """With the log-probabilities of no need, and then of each choice."""
        ids = self.network.vocabulary.encode(step.documents)
        if self.training:
            ids = np.where(self.rng.random(len(ids)) < _WORD_DROPOUT, UNKNOWN, ids)
        scores = self.network(step.documents, step.layout, ids)
        needs = scores.needs.masked_fill(torch.from_numpy(~scores.real), -1e4)
        return scores, torch.cat([scores.heads[:, NO_NEED, None], needs], 1).log_softmax(1)

    def loss(self, step: Step) -> Tensor:
        scores, needs = self(step)
        flags = functional.binary_cross_entropy_with_logits(
            scores.heads[:, :NO_NEED],
            torch.from_numpy(step.flags).float(),
            torch.from_numpy(step.judged).float(),
            reduction="sum",
        )
        return (flags - needs[torch.from_numpy(_right(step, scores))].sum()) / _BATCH

    def _dropout(self, rows: Tensor) -> Tensor:
        return functional.dropout(rows, _DROPOUT, self.training)


def _maxima(rows: Tensor, bounds: Ints) -> Tensor:
    bags = torch.from_numpy(bounds[:-1])
    return functional.embedding_bag(torch.arange(len(rows)), rows, bags, mode="max")


def _right(step: Step, scores: Scores) -> Bools:
    """(sentences, 1 + choices); all false where the need is unknown or out of reach."""
    pointed = (scores.choices == step.needed[:, None]) & scores.real
    return np.hstack([step.needed[:, None] == _NONE, pointed])


def _steps(texts: Sequence[Marked], rng: random.Random) -> Iterator[Step]:
    shuffled = rng.sample(texts, len(texts))
    return (Step.of(shuffled[at : at + _BATCH]) for at in range(0, len(texts), _BATCH))


@torch.no_grad()
def report(learner: Learner, texts: Sequence[Marked]) -> str:
    step = Step.of(texts)
    scores, needs = learner(step)
    right, known = _right(step, scores), step.needed != _UNKNOWN_NEED
    pointed = right[np.arange(len(right)), needs[:, 1:].argmax(1) + 1][step.needed >= 0]
    chances = [*scores.heads[:, :NO_NEED].sigmoid().T, 1 - needs[known, 0].exp()]
    wanted = [*step.flags.T, step.needed[known] >= 0]
    lines = [
        f"  {name}: {average_precision(own, torch.from_numpy(labels))}"
        for name, own, labels in zip(("leans", "filler", "needs"), chances, wanted, strict=True)
    ]
    return "\n".join([*lines, f"  the needed sentence is the likeliest: {pointed.mean():.3f}"])


def build_vocabulary(common: Sequence[str], labelled: Sequence[str]) -> Vocabulary:
    """Every word of the labelled texts and cues that is used twice, then the commonest others."""
    own = document_frequencies(tokenize(labelled))
    repeated = Counter({word: count for word, count in own.items() if count > 1})
    counts = document_frequencies(tokenize(common)) + own
    return Vocabulary.build(counts, repeated, _VOCABULARY, _VOCABULARY)


def train_contexts(
    labelled: Sequence[Marked],
    traps: Sequence[str],
    held_out: Mapping[str, Sequence[Marked]],
    hosts: Sequence[Marked],
    splicer: Splicer,
    sources: TrainingSettings,
    output: Path,
    rounds: int = 13,
) -> None:
    """`traps` are marked texts. `hosts` are further texts to put cues in.

    `sources` names the pretrained embeddings.
    """
    torch.manual_seed(0)
    rng = random.Random(0)
    written = from_marks(traps, _TRAPS_JUDGED)
    own = [each.prose.text for each in (*labelled, *written)]
    cues = [cue for kind in splicer.cues.values() for cue in kind]
    vocabulary = build_vocabulary([each.prose.text for each in hosts], own + 2 * cues)
    learner = Learner(vocabulary, pretrained_embeddings(sources, vocabulary, _EMBEDDING))
    runs = [[run for run in plain_runs(texts) if len(run) > 3] for texts in (written, hosts)]
    spare = [each for run in runs[0] for each in run[1:] if each.endswith(".") and ":" not in each]
    steps: list[Step] = []
    for _ in range(rounds):
        spliced = [splicer.splice(rng.choice(rng.choice(runs))) for _ in range(_SPLICES)]
        varied = from_marks((padded(text, spare, rng) for text in traps), _TRAPS_JUDGED)
        steps += _steps([*labelled, *varied, *from_marks(spliced, judged=0)], rng)
    fit(learner, _RATE, steps, learner.loss, epochs=1)
    for name, texts in held_out.items():
        print(f"Held-out {name}:\n{report(learner, texts)}")
    weights = {name: each.detach().numpy() for name, each in learner.network.weights.items()}
    save_network(output, weights, vocabulary)
