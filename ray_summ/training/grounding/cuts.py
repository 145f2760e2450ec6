"""Trains the cut network by distillation.

The teacher learns the labelled sentences from their parses. It then scores the spans of many more,
and the network learns those scores from the words alone. The labels are too few to teach grammar.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ray_summ.grounding.cut_network import CUT, LONGEST, TITLE, CutNetwork, Inputs
from ray_summ.grounding.weights import save_network
from ray_summ.nn.vocabulary import UNKNOWN, Vocabulary, document_frequencies
from ray_summ.text import Documents, parse
from ray_summ.text.documents import Span
from ray_summ.text.tokens import tokenize
from ray_summ.training.embeddings import principal_components, word_vectors
from ray_summ.training.grounding.cut_labels import Labelled, grafts
from ray_summ.training.grounding.cut_teacher import Parser, Teacher
from ray_summ.training.grounding.fitting import average_precision, fit

_VOCABULARY, _WORD_DROPOUT = 20_000, 0.05
_TEACHER_BATCH, _STUDENT_BATCH = 32, 64
_TEACHER_RATE, _STUDENT_RATE, _LAST_RATE = 3e-3, 5e-3, 2e-3
# The student sees each labelled sentence this many times an epoch.
_COPIES = 2
_GRAFTS_EACH = 1
_IGNORED = -1

Lesson = tuple[Inputs, Tensor]
"""A batch, and the probabilities that the student should give: as floats, or in 255ths."""


class Sentences(NamedTuple):
    """A batch of texts that are one sentence each."""

    documents: Documents
    labels: Sequence[Labelled] = ()

    def inputs(self, vocabulary: Vocabulary) -> Inputs:
        bounds = self.documents.text_tokens
        return Inputs.of(self.documents, bounds[:-1], bounds[1:], vocabulary)


def targets(batch: Sentences, titles: Sequence[Sequence[Span]] = ()) -> Tensor:
    """(B, 2, N, N) as the scores are. Two cuts that touch are a cut only if they end a sentence."""
    documents = batch.documents
    size = np.diff(documents.text_tokens).max()
    table = np.zeros((len(batch.labels), 2, size + 1, size + 1), np.float32)
    for row, sentence in enumerate(batch.labels):
        starts = documents.starts[slice(*documents.text_tokens[row : row + 2])]
        for kind, spans in ((CUT, sentence.cuts), (TITLE, titles[row] if titles else ())):
            first, end = np.searchsorted(starts, np.reshape(spans, (-1, 2))).T
            table[row, kind, first, end] = 1
        joined = cuts = table[row, CUT].copy()
        for _ in range(4):
            joined = np.minimum(joined + joined @ cuts, 1)
        table[row, CUT] = np.where(cuts > 0, 1, _IGNORED * joined)
        table[row, CUT, :, len(starts) - 1] = joined[:, len(starts) - 1]
    return torch.from_numpy(table[..., :-1, 1:])


def span_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    counted = scores.isfinite() & (wanted != _IGNORED)
    losses = cross_entropy(scores.where(counted, 0), wanted.clamp(min=0), reduction="none")
    return (losses * counted).sum() / len(scores)


def batched(sentences: Sequence[Any], size: int) -> Iterator[Sentences]:
    """Texts or `Labelled` ones, by length. Those that the network would not read are left out."""
    texts = [each.text if isinstance(each, Labelled) else each for each in sentences]
    parts = (tokenize(texts[at : at + 10_000]) for at in range(0, len(texts), 10_000))
    lengths = np.concatenate([np.diff(tokens.text_tokens) for tokens in parts])
    order = np.argsort(lengths, kind="stable")
    order = order[(lengths[order] > 0) & (lengths[order] <= LONGEST)]
    for start in range(0, len(order), size):
        rows = order[start : start + size].tolist()
        labels = [sentences[row] for row in rows if isinstance(sentences[row], Labelled)]
        yield Sentences(parse([texts[row] for row in rows]), labels)


def train_teacher(parser: Parser, labelled: Sequence[Labelled], epochs: int) -> Teacher:
    parses = [(batch, parser(batch.documents)) for batch in batched(labelled, _TEACHER_BATCH)]
    steps = [(parsed, targets(batch, parsed.noun_phrases)) for batch, parsed in parses]
    teacher = Teacher(steps[0][0].vectors.shape[1])
    fit(teacher, _TEACHER_RATE, steps, lambda step: span_loss(teacher(step[0]), step[1]), epochs)
    return teacher


@torch.no_grad()
def lessons(
    teach: Callable[[Sentences], Tensor], sentences: Sequence[Any], vocabulary: Vocabulary
) -> Iterator[Lesson]:
    """The student's inputs, and probabilities in 255ths: the teacher's, and half any label's."""
    for batch in batched(sentences, _STUDENT_BATCH):
        chances = teach(batch).sigmoid()
        if batch.labels:
            own, labels = chances[:, CUT], targets(batch)[:, CUT]
            chances[:, CUT] = own.where(labels == _IGNORED, (own + labels) / 2)
        yield batch.inputs(vocabulary), (chances * 255).round().byte()


def teach_student(network: CutNetwork, steps: Sequence[Lesson], rate: float, epochs: int) -> None:
    rng = np.random.default_rng(0)

    def loss(step: Lesson) -> Tensor:
        inputs, chances = step
        words = np.where(rng.random(len(inputs.words)) < _WORD_DROPOUT, UNKNOWN, inputs.words)
        wanted = chances if chances.is_floating_point() else chances / 255
        return span_loss(network(inputs._replace(words=words)), wanted.float())

    fit(network, rate, steps, loss, epochs)


def sharpen(
    network: CutNetwork, labelled: Sequence[Labelled], taught: Sequence[Lesson], epochs: int
) -> None:
    """Ends on the labels themselves: the teacher knows grammar, but hardly what limits a claim."""
    rng = random.Random(0)
    steps = []
    for _ in range(epochs):
        sentences = [*labelled, *grafts(labelled, _GRAFTS_EACH * len(labelled), rng)]
        for batch in batched(rng.sample(sentences, len(sentences)), _STUDENT_BATCH):
            wanted = targets(batch).half()
            wanted[:, TITLE] = _IGNORED
            steps.append((batch.inputs(network.vocabulary), wanted))
    # Some lessons stay, or it would forget titles.
    teach_student(network, steps + rng.choices(taught, k=len(steps) // 6), _LAST_RATE, 1)


@torch.no_grad()
def report(score: Callable[[Sentences], Tensor], held_out: Sequence[Labelled]) -> str:
    lines = []
    for name, written in (("corpus", False), ("model-written", True)):
        chances, wanted = [], []
        for batch in batched([each for each in held_out if each.written == written], 256):
            scores, labels = score(batch)[:, CUT], targets(batch)[:, CUT]
            counted = scores.isfinite() & (labels != _IGNORED)
            chances.append(scores[counted].sigmoid())
            wanted.append(labels[counted] > 0)
        lines.append(
            f"{name} sentences: {average_precision(torch.cat(chances), torch.cat(wanted))}"
        )
    return "; ".join(lines)


def train_cuts(
    labelled: Sequence[Labelled],
    held_out: Sequence[Labelled],
    unlabelled: Sequence[str],
    output: Path,
    epochs: tuple[int, int, int] = (6, 4, 3),
) -> None:
    """`epochs` are the teacher's, and the student's on lessons and on labels."""
    torch.manual_seed(0)
    parser = Parser()
    teacher = train_teacher(parser, labelled, epochs[0])

    def teach(batch: Sentences) -> Tensor:
        return teacher(parser(batch.documents))

    print("Teacher:", report(teach, held_out), flush=True)
    unseen = {each.text for each in held_out}
    texts = [text for text in unlabelled if text not in unseen]
    random.Random(0).shuffle(texts)
    counts = document_frequencies(tokenize([*texts, *(each.text for each in labelled)]))
    vocabulary = Vocabulary.build(counts, counts, _VOCABULARY, _VOCABULARY)
    steps = [*lessons(teach, texts, vocabulary), *[*lessons(teach, labelled, vocabulary)] * _COPIES]
    network = CutNetwork(vocabulary)
    table, vectors = network.embedding.weight, word_vectors(parser.nlp.vocab, vocabulary.words)
    table.data.copy_(0.5 * principal_components(nn.functional.normalize(vectors), table.shape[1]))
    teach_student(network, steps, _STUDENT_RATE, epochs[1])
    sharpen(network, labelled, steps, epochs[2])
    print("Student:", report(lambda batch: network(batch.inputs(vocabulary)), held_out))
    weights = {name: each.numpy() for name, each in network.state_dict().items()}
    save_network(output, weights, vocabulary)
