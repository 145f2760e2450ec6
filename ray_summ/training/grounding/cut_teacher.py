"""The teacher of the cut network. It reads a dependency parse, so it needs few labels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ray_summ.arrays import Floats, Ints, padded
from ray_summ.grounding.cut_network import SpanScorer
from ray_summ.nn.layers import RaggedBiLSTM, take
from ray_summ.text import Documents
from ray_summ.text.documents import Span

_PARSER = "en_core_web_lg"
_LABELS, _WIDTH, _SPAN_WIDTH, _DROPOUT = 512, 96, 48, 0.25


class Parsed(NamedTuple):
    """Some sentences' parses, with a row for each of our tokens."""

    vectors: Floats
    """The parser's state, and the word's vector."""
    labels: Ints
    """(tokens, 3) its tag, its dependency, and its head's tag."""
    heads: Ints
    """Counted within the sentence."""
    depths: Ints
    counted: Ints
    """0 for punctuation, whose place in a parse says little."""
    bounds: Ints
    noun_phrases: list[list[Span]]


class Parser:
    def __init__(self) -> None:
        import spacy

        self.nlp = spacy.load(_PARSER, exclude=["ner", "lemmatizer"])
        self._labels: dict[str, int] = {}

    def __call__(self, documents: Documents) -> Parsed:
        """Each text is one sentence."""
        vectors, columns, phrases = [], [], []
        for row, parse in enumerate(self.nlp.pipe(documents.texts)):
            starts = documents.starts[slice(*documents.text_tokens[row : row + 2])]
            offsets = np.array([word.idx for word in parse])
            theirs = np.searchsorted(offsets, starts, "right") - 1
            ours = np.searchsorted(starts, offsets).clip(max=len(starts) - 1).tolist()
            words = [parse[at] for at in theirs.tolist()]
            vectors.append(np.hstack([parse.tensor[theirs], [word.vector / 3 for word in words]]))
            columns += [self._describe(word, place, ours) for place, word in enumerate(words)]
            phrases.append(list(_noun_phrases(parse)))
        table = np.array(columns)
        joined = np.concatenate(vectors).astype(np.float16)
        heads, depths, counted = table[:, 3:].T
        return Parsed(joined, table[:, :3], heads, depths, counted, documents.text_tokens, phrases)

    def _describe(self, word: Any, place: int, ours: list[int]) -> list[int]:
        """Where we split one of the parser's words, the later pieces hang on the first."""
        piece = ours[word.i] != place
        names = word.tag_, "piece" if piece else word.dep_, f"under {word.head.tag_}"
        labels = [self._labels.setdefault(name, len(self._labels)) for name in names]
        depth = sum(1 for _ in word.ancestors) + piece + 50 * word.is_punct
        return [*labels, ours[word.i if piece else word.head.i], depth, not word.is_punct]


def _noun_phrases(sentence: Any) -> Iterator[Span]:
    """Each noun with all that stands before it, and with none, some or all of what follows."""
    for chunk in sentence.noun_chunks:
        noun, start = chunk.root, chunk.start
        if noun.pos_ not in ("NOUN", "PROPN"):
            continue
        starts = [start, start + 1] if sentence[start].lower_ in ("the", "a", "an") else [start]
        rights = [word for word in noun.rights if word.dep_ not in ("punct", "cc")]
        ends = [word.right_edge.i + 1 for word in rights]
        if not rights or rights[0].lower_ != "of":
            ends.append(chunk.end)
        for first in starts:
            for end in ends:
                last = end - (sentence[end - 1].text in ",.")
                if first < last:
                    yield sentence[first:last].start_char, sentence[first:last].end_char


class Teacher(nn.Module):
    """Beside a span's ends, it sees its highest word and how many arcs cross its edges."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.vectors = nn.Linear(inputs, _WIDTH)
        self.labels = nn.EmbeddingBag(_LABELS, _WIDTH)
        self.lstm = RaggedBiLSTM(2 * _WIDTH, _WIDTH)
        self.spans = SpanScorer(2 * _WIDTH, 2 * _WIDTH)
        self.roles = nn.Linear(4 * _WIDTH, 3 * _SPAN_WIDTH)
        self.arcs = nn.Embedding(12, _SPAN_WIDTH)
        self.output = nn.Linear(_SPAN_WIDTH, 2)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, parsed: Parsed) -> Tensor:
        """As `SpanScorer` gives them."""
        index, real = padded(parsed.bounds)
        above = (index[:, :1] + parsed.heads[index])[real]
        words = self.vectors(self.dropout(torch.from_numpy(parsed.vectors).float()))
        words = words + self.labels(torch.from_numpy(parsed.labels))
        words = self.dropout(torch.cat([words, take(words, above)], 1))
        states = self.dropout(torch.cat(self.lstm(words, parsed.bounds), 1))
        first, last, top = self.roles(torch.cat([states, take(states, above)], 1)).chunk(3, 1)
        # Only the spans that exist, as a flat list.
        row, start, end = np.nonzero(np.triu(np.ones(index.shape[1], bool)) & real[:, None])
        tops, arcs = (each[row, start, end] for each in _structure(parsed, index, real))
        hidden = take(first, index[row, start]) + take(last, index[row, end])
        hidden = hidden + take(top, index[row, tops]) + take(self.arcs.weight, arcs)
        scores = self.spans(states, parsed.bounds).permute(0, 2, 3, 1)
        cells = tuple(map(torch.from_numpy, (row, start, end)))
        return scores.index_put(cells, self.output(hidden.relu()), True).permute(0, 3, 1, 2)


def _structure(parsed: Parsed, index: Ints, real: np.ndarray) -> tuple[Ints, Ints]:
    """(B, first, last) each span's highest token; and its arcs that leave it and that enter it."""
    size = index.shape[1]
    place, counted = np.arange(size), parsed.counted[index] * real
    keys = np.where(
        place >= place[:, None], (parsed.depths[index] * size + place)[:, None], 1 << 30
    )
    arcs = (parsed.heads[index][..., None] == place) * counted[..., None]
    totals = np.pad(arcs.cumsum(1).cumsum(2), ((0, 0), (1, 0), (1, 0)))
    first, end = place[:, None], place[None] + 1
    inner = (
        totals[:, end, end]
        - totals[:, first, end]
        - totals[:, end, first]
        + totals[:, first, first]
    )
    leaving = totals[:, end, -1] - totals[:, first, -1] - inner
    entering = totals[:, -1, end] - totals[:, -1, first] - inner
    return np.minimum.accumulate(keys, 2) % size, 3 * leaving.clip(0, 3) + entering.clip(0, 2)
