"""The network that tells what each sentence of an English text needs beside it.

A convolution reads each sentence, and two more read its neighbours. Each sentence then points at
the one that it would mislead without, or at none. It runs on NumPy, so that `lexrank` needs no
torch, and `training/grounding/contexts.py` runs the same code on tensors.
"""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Floats, Ints, bounds_of, owners, places
from ray_summ.grounding.layout import Layout
from ray_summ.grounding.weights import FOLDER, load_network
from ray_summ.nn.vocabulary import END, Vocabulary
from ray_summ.text import Documents
from ray_summ.text.markup import Kind

WEIGHTS = FOLDER / "contexts.safetensors"
LEANS, FILLER, NO_NEED = range(3)

# A sentence can point at those so far from it, at the heading above it, and at its text's first
# and last few, where corrections are posted.
_NEAR = np.array([*range(-7, 0), *range(1, 11)])
_FIRST, _LAST = np.arange(2), np.arange(-3, 0)
_FAR = 11
_PLACES = np.array([0, 1, 2, 3, 3, 3, 4, 4, 4, 4, 5])
_FEATURES, _WORD_WIDTH, _WIDTH, _PAIR_WIDTH, _TOPIC_WIDTH = 14, 96, 96, 32, 32
# Parts of these sizes stay in the cache, and bound the memory that a book takes.
_TOKENS_AT_ONCE, _SENTENCES_AT_ONCE = 2048, 256


def shapes(embedding: int) -> dict[str, tuple[int, ...]]:
    """Of the weights that are learned. Those with one axis are biases."""
    return {
        "words": (embedding, 3 * _WORD_WIDTH),
        "shapes": (8 * (_PLACES[-1] + 1), _WORD_WIDTH),
        "sentence": (3 * _WORD_WIDTH, _WIDTH),
        "features": (_FEATURES, _WIDTH),
        "neighbours1": (3 * _WIDTH, _WIDTH),
        "neighbours2": (3 * _WIDTH, _WIDTH),
        "biases": (3 * _WIDTH,),
        "heads": (_WIDTH, 3),
        "head_biases": (3,),
        "as_needing": (_WIDTH, _PAIR_WIDTH),
        "as_needed": (2 * _WIDTH, _PAIR_WIDTH),
        "cues": (2 * _WIDTH, 2),
        "topic": (_WORD_WIDTH, _TOPIC_WIDTH),
        "distances": (2 * _FAR + 1, _PAIR_WIDTH),
        "relations": (32, _PAIR_WIDTH),
        "likeness": (_PAIR_WIDTH,),
        "pair": (_PAIR_WIDTH, 1),
    }


class Backend(NamedTuple):
    """The few operations that NumPy and torch spell differently."""

    array: Callable[[Any], Any] = np.asarray
    take: Callable[[Any, Ints], Any] = lambda rows, index: rows.take(index, 0)
    join: Callable[[list[Any], int], Any] = np.concatenate
    relu: Callable[[Any], Any] = lambda rows: np.maximum(rows, 0, out=rows)
    maxima: Callable[[Any, Ints], Any] = lambda rows, bounds: np.maximum.reduceat(rows, bounds[:-1])
    dropout: Callable[[Any], Any] = lambda rows: rows


class Scores(NamedTuple):
    """Logits. Each has a row for each sentence."""

    heads: Any
    """(sentences, 3) LEANS, FILLER, and NO_NEED, which competes with `needs`."""
    needs: Any
    """(sentences, choices)"""
    choices: Ints
    real: Bools


class ContextNetwork:
    def __init__(
        self, weights: Mapping[str, Any], vocabulary: Vocabulary, backend: Backend | None = None
    ) -> None:
        self.weights, self.vocabulary, self.backend = weights, vocabulary, backend or Backend()

    def __call__(self, documents: Documents, layout: Layout, words: Ints) -> Scores:
        """`words` holds the tokens' ids in the vocabulary."""
        weights, (array, take, join, relu, _, dropout) = self.weights, self.backend
        read = self._read_sentences(documents, words)
        biases = weights["biases"].reshape(3, -1)
        described = array(_features(documents, layout)) @ weights["features"]
        alone = states = relu(dropout(read) @ weights["sentence"] + described + biases[0])
        own, texts = np.arange(len(states)), owners(documents.text_sentences)
        for distance in (1, 2):
            around = own[:, None] + distance * np.arange(-1, 2)
            inside = (texts.take(around, mode="clip") == texts[:, None]) & (around >= 0)
            inside &= around < len(own)
            window = take(states, around * inside) * array(inside[..., None])
            window = dropout(window.reshape(len(own), -1))
            states = states + relu(window @ weights[f"neighbours{distance}"] + biases[distance])
        states = dropout(states)
        choices, real = _choices(documents, layout)
        topics = read[:, :_WORD_WIDTH] @ weights["topic"]
        needs = self._pairs(documents, layout, states, join([alone, states], 1), topics, choices)
        return Scores(states @ weights["heads"] + weights["head_biases"], needs, choices, real)

    def _read_sentences(self, documents: Documents, words: Ints) -> Any:
        """The strongest value of each feature in a sentence, and those at its start and end."""
        weights, (_, take, join, relu, maxima, _) = self.weights, self.backend
        used = np.bincount(words, minlength=len(self.vocabulary)) > 0
        used[END] = True
        table = take(weights["embedding.weight"], np.flatnonzero(used)) @ weights["words"]
        table, rows = table.reshape(-1, _WORD_WIDTH), 3 * (np.cumsum(used) - 1)[words]
        bounds, starts = documents.sentence_tokens, documents.statement_starts
        before, after = np.roll(rows, 1), np.roll(rows, -1)
        before[bounds[:-1]] = after[bounds[1:] - 1] = END
        kinds, starts = _word_shapes(documents), np.minimum(starts, bounds[1:] - 1)
        parts, edges = [], np.searchsorted(bounds, np.arange(0, bounds[-1], _TOKENS_AT_ONCE))
        for first, end in pairwise(np.unique([*edges, len(starts)])):
            own, inner = slice(bounds[first], bounds[end]), bounds[first : end + 1] - bounds[first]
            states = take(table, before[own])
            states += take(table, rows[own] + 1)
            states += take(table, after[own] + 2)
            states += take(weights["shapes"], kinds[own])
            states = relu(states)
            ends = take(states, starts[first:end] - bounds[first]), take(states, inner[1:] - 1)
            parts.append(join([maxima(states, inner), *ends], 1))
        return join(parts, 0)

    def _pairs(
        self,
        documents: Documents,
        layout: Layout,
        needing: Any,
        needed: Any,
        topics: Any,
        choices: Ints,
    ) -> Any:
        weights, (_, take, join, relu, *_) = self.weights, self.backend
        distances = choices - np.arange(len(choices))[:, None]
        relations = _relations(documents, layout, choices)
        cues = take((needed @ weights["cues"]).reshape(-1), 2 * choices + (distances > 0))
        needing, needed = needing @ weights["as_needing"], needed @ weights["as_needed"]
        topics = topics / ((topics**2).sum(1)[:, None] + 1e-6) ** 0.5
        parts = []
        for start in range(0, len(choices), _SENTENCES_AT_ONCE):
            own = slice(start, start + _SENTENCES_AT_ONCE)
            pairs = take(topics, choices[own]) @ topics[own, :, None] * weights["likeness"]
            pairs += take(needed, choices[own])
            pairs += needing[own, None]
            pairs += take(weights["distances"], distances[own].clip(-_FAR, _FAR) + _FAR)
            pairs += take(weights["relations"], relations[own])
            parts.append(relu(pairs).reshape(-1, _PAIR_WIDTH) @ weights["pair"])
        return cues + join(parts, 0).reshape(choices.shape)


@cache
def shipped_context_network() -> ContextNetwork:
    return ContextNetwork(*load_network(WEIGHTS))


def _word_shapes(documents: Documents) -> Ints:
    """A token's place, its case, whether it is quoted, and whether a name came before it."""
    sentence = owners(documents.sentence_tokens)
    starts = documents.statement_starts[sentence]
    place = np.arange(len(sentence)) - starts
    names = bounds_of(documents.capital & (place > 0))
    named = names[:-1] > names[starts]
    marks = 4 * documents.capital + 2 * documents.in_quotes + named
    return 8 * _PLACES.take(place, mode="clip") + marks


def _features(documents: Documents, layout: Layout) -> Floats:
    bounds = documents.sentence_tokens
    columns = [
        layout.opens_line,
        layout.ends_line,
        places(layout.paragraphs) == 0,
        layout.headings,
        layout.listed,
        layout.questions,
        layout.lead_ins,
        layout.stops < bounds[1:],
        documents.block_kinds == Kind.QUOTATION,
        documents.quoted,
        documents.speaker_words > 0,
        documents.cased()[bounds[:-1]],
        places(documents.text_sentences) == 0,
        np.log(np.diff(bounds).clip(max=80)) - 2.7,
    ]
    return np.stack(columns, 1, dtype=np.float32)


def _choices(documents: Documents, layout: Layout) -> tuple[Ints, Bools]:
    """(sentences, choices) those that each can point at, and which are real: each only once."""
    texts = owners(documents.text_sentences)
    own = np.arange(len(texts))[:, None]
    first, end = documents.text_sentences[texts, None], documents.text_sentences[texts + 1, None]
    heading = np.maximum.accumulate(own * layout.headings[:, None])
    far = np.hstack([first + _FIRST, heading, end + _LAST])
    distant = (far < own + _NEAR[0]) | (far > own + _NEAR[-1])
    distant[:, len(_FIRST), None] &= heading > first + _FIRST[-1]
    choices = np.hstack([own + _NEAR, far])
    real = (choices >= first) & (choices < end)
    real[:, len(_NEAR) :] &= distant
    return np.where(real, choices, own), real


def _relations(documents: Documents, layout: Layout, choices: Ints) -> Ints:
    """How many paragraphs part the two, whether a heading does, their order, and their speakers."""
    paragraph, section = owners(layout.paragraphs), np.cumsum(layout.headings)
    speaker = documents.ids[documents.speakers[0]] * (documents.speaker_words > 0)
    apart = np.abs(paragraph[choices] - paragraph[:, None]).clip(max=3)
    later = choices > np.arange(len(choices))[:, None]
    differ = 2 * (section[choices] != section[:, None]) + (speaker[choices] != speaker[:, None])
    return 8 * apart + 4 * later + differ
