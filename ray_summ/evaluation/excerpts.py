"""The example rows that a report shows. They do not depend on how the corpus was sharded."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from zlib import crc32

import numpy as np

from ray_summ.arrays import Floats, Ints
from ray_summ.evaluation.scoring import METRICS, Reference, alternatives
from ray_summ.summary import Summary
from ray_summ.text.documents import Span
from ray_summ.text.markup import TextFormat, UnreadableText, read_prose

KEPT = {"best": 3, "worst": 3, "random": 5, "explained": 3}
EXPLAINED_CHARACTERS = 8000

_EXCERPT_CHARACTERS = 2400
_TEXT_CHARACTERS = 1500
_SPANS = 60
_REFERENCES = 3


@dataclass(frozen=True)
class Example:
    rank: tuple[float, int]
    """The lowest are shown: first by the group's own measure, then by a hash of the text."""
    id: str
    summary: str
    method: str
    references: tuple[str, ...]
    scores: dict[str, float]
    source_characters: int
    source: tuple[tuple[str, bool], ...]
    """An excerpt in pieces, each with whether the summary came from it."""


def pick(
    ids: Sequence[object],
    summaries: Sequence[Summary],
    texts: Sequence[str] | None,
    references: Sequence[Reference] | None,
    f_scores: Floats,
    text_format: TextFormat,
) -> dict[str, list[Example]]:
    """Each group's examples among these rows. `f_scores` is (rows, metrics)."""
    sources = texts or [summary.text for summary in summaries]
    # A hash of the source picks the same documents from one run and one method to the next.
    hashes = np.array([crc32((text[:64] + text[-64:]).encode(), len(text)) for text in sources])
    measures = {"best": -f_scores[:, 0], "worst": f_scores[:, 0], "random": np.zeros(len(ids))}
    if texts:
        # A text that came back whole shows nothing, and a long one is shown only in part.
        whole = np.array([s.text == text for s, text in zip(summaries, texts, strict=True)])
        long = np.array([len(text) > EXPLAINED_CHARACTERS for text in texts])
        measures["explained"] = np.where(whole, np.nan, long)

    @cache
    def prose(row: int) -> tuple[str, Sequence[Span]]:
        return in_prose(texts[row] if texts else "", summaries[row].source_spans, text_format)

    def example(row: int, group: str) -> Example:
        summary, (text, spans) = summaries[row], prose(row)
        shown = alternatives(references[row] if references else None)[:_REFERENCES]
        scores = zip(METRICS, f_scores[row].tolist(), strict=True)
        return Example(
            rank=(float(measures[group][row]), int(hashes[row])),
            id=label(ids[row]),
            summary=clip(summary.text, _TEXT_CHARACTERS),
            method=label(summary.method),
            references=tuple(clip(reference, _TEXT_CHARACTERS) for reference in shown),
            scores={metric: f for metric, f in scores if not np.isnan(f)},
            source_characters=len(texts[row]) if texts else 0,
            source=((text[:EXPLAINED_CHARACTERS], False),)
            if group == "explained"
            else excerpt(text, spans),
        )

    def name(row: int) -> tuple[str, str]:
        return label(ids[row]), summaries[row].text

    return {
        group: lowest(group, (example(row, group) for row in rows))
        for group, measure in measures.items()
        if (rows := _leading(KEPT[group], measure, hashes, name))
    }


def _leading(count: int, measure: Floats, hashes: Ints, name: Callable[[int], tuple]) -> list[int]:
    """The rows that `lowest` would keep, found without making an example of each."""
    order = np.lexsort((hashes, measure))[: min(count, np.count_nonzero(~np.isnan(measure)))]
    if not len(order):
        return []
    tied = np.flatnonzero((measure == measure[order[-1]]) & (hashes == hashes[order[-1]]))
    rows = {*order.tolist(), *tied.tolist()}
    return heapq.nsmallest(count, rows, key=lambda row: (measure[row], hashes[row], name(row)))


def lowest(group: str, examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda e: (e.rank, e.id, e.summary, repr(e)))[: KEPT[group]]


def in_prose(
    source: str, spans: Sequence[Span], text_format: TextFormat = "auto"
) -> tuple[str, Sequence[Span]]:
    """The text without its markup, as the method read it, and where the spans lie in that."""
    try:
        traced = read_prose(source, text_format).traced
    except UnreadableText:
        traced = None
    if traced is None:
        return source, spans
    used = np.zeros(len(source), bool)
    for start, end in spans:
        used[start:end] = True
    marks = [
        used[start:end] if len(text) == end - start else np.full(len(text), used[start:end].any())
        for text, start, end in traced.runs
    ]
    edges = np.flatnonzero(np.diff(np.concatenate([[False], *marks, [False]]))).tolist()
    gaps = [gap for gap in _pairs(edges[1:-1]) if not traced.text[slice(*gap)].isspace()]
    return traced.text, _pairs([*edges[:1], *chain.from_iterable(gaps), *edges[-1:]])


def _pairs(edges: list[int]) -> list[Span]:
    return list(zip(edges[::2], edges[1::2], strict=True))


def excerpt(text: str, spans: Sequence[Span]) -> tuple[tuple[str, bool], ...]:
    """The spans, with as much of the text around them as the room allows."""
    marked: list[Span] = []
    for start, end in sorted(spans):
        if marked and start <= marked[-1][1]:
            marked[-1] = (marked[-1][0], max(end, marked[-1][1]))
        else:
            marked.append((start, end))
    cuts = [0, *(cut for span in marked[:_SPANS] for cut in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(cuts)]
    pieces[1::2] = _fit(pieces[1::2], _EXCERPT_CHARACTERS)
    room = max(_EXCERPT_CHARACTERS - sum(map(len, pieces[1::2])), _EXCERPT_CHARACTERS // 2)
    pieces[::2] = _fit(pieces[::2], room)
    return tuple((piece, index % 2 == 1) for index, piece in enumerate(pieces) if piece)


def _fit(pieces: list[str], room: int) -> list[str]:
    """Shortens the longest pieces, to one length, until all fit."""
    for left, size in zip(range(len(pieces), 0, -1), sorted(map(len, pieces)), strict=True):
        if size * left > room:
            return [clip(piece, room // left) for piece in pieces]
        room -= size
    return pieces


def clip(text: str, limit: int) -> str:
    """Leaves out the middle of a long text, in whole words where it has spaces."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[len(text) - limit // 2 :]
    head = head[:-20] + head[-20:].rsplit(" ", 1)[0]
    return f"{head} […] {tail[:20].split(' ', 1)[-1]}{tail[20:]}"


def label(value: object) -> str:
    """An id, a name or a message, as text of bounded length."""
    return clip(str(value), 240)
