"""Statistics of some rows, for the report. They merge with +, in any order, and stay small."""

import heapq
import operator
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Literal, Self, TypeVar

import numpy as np
from pydantic import TypeAdapter

from ray_summ.arrays import Floats, Ints, bounds_of, owners, sums
from ray_summ.evaluation import excerpts
from ray_summ.evaluation.baseline import lead3
from ray_summ.evaluation.distribution import Distribution
from ray_summ.evaluation.excerpts import Example, label
from ray_summ.evaluation.scoring import (
    MAX_CHARACTER_PRODUCT,
    METRICS,
    F,
    Reference,
    Score,
    alternatives,
    rouge_array,
)
from ray_summ.summary import Summary
from ray_summ.text import count_words
from ray_summ.text.markup import TextFormat

SYSTEM, LEAD3 = range(2)
POSITION_BINS = 20

_NAMES = 50
_IDS_PER_CAUSE = 3

V = TypeVar("V")


def score_rows(
    summaries: Sequence[Summary],
    references: Sequence[Reference] | None,
    texts: Sequence[str | None] | None = None,
) -> Floats:
    """(rows, 2, metrics, 3): the ROUGE of each SYSTEM summary, and of its text's LEAD3.

    NaN where a row failed, has no reference but a blank one, or is too long to score, and for
    LEAD3 where it has no text.
    """
    scores = np.full((len(summaries), 2, len(METRICS), 3), np.nan)
    given = {
        row: choices
        for row, reference in enumerate(() if references is None else references)
        if not summaries[row].error
        and (choices := list(filter(str.strip, alternatives(reference))))
    }
    candidates = {SYSTEM: {row: summaries[row].text for row in given}}
    if texts is not None:
        rows = [row for row in given if texts[row]]
        candidates[LEAD3] = dict(zip(rows, lead3(texts[row] for row in rows), strict=True))
    for side, written in candidates.items():
        rows = [
            row
            for row, text in written.items()
            if len(text) * max(map(len, given[row])) <= MAX_CHARACTER_PRODUCT
        ]
        scores[rows, side] = rouge_array(map(written.__getitem__, rows), map(given.get, rows))
    return scores


@dataclass(frozen=True)
class Failure:
    rows: int
    ids: tuple[str, ...]
    """A few of them."""

    def __add__(self, other: Self) -> Self:
        ids = sorted(self.ids + other.ids)[:_IDS_PER_CAUSE]
        return type(self)(self.rows + other.rows, tuple(ids))


@dataclass(frozen=True)
class RowStats:
    """`RowStats()` is that of no rows, so `sum(shard_stats, RowStats())` merges."""

    version: Literal[1] = 1
    total: int = 0
    reused: int = 0
    failed: int = 0
    unchanged: int = 0
    """Rows whose summary is their whole text."""
    members: int = 0
    """With --group-column, the input rows that the groups hold."""
    failed_members: int = 0
    microseconds: int = 0
    measures: dict[str, Distribution] = field(default_factory=dict)
    positions: tuple[int, ...] = (0,) * POSITION_BINS
    """How much of the summaries came from each part of the sources, in millionths of a row."""
    methods: dict[str, int] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    examples: dict[str, list[Example]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        ids: Sequence[object],
        summaries: Sequence[Summary],
        texts: Sequence[str | None] | None = None,
        references: Sequence[Reference] | None = None,
        *,
        scores: Floats | None = None,
        reused: int = 0,
        seconds: float = 0.0,
        text_format: TextFormat = "auto",
    ) -> Self:
        """Those of a shard's rows, of which `reused` were not computed in these `seconds`.

        `scores` is what `score_rows` gave for them, now or in an earlier run.
        """
        if scores is None:
            scores = score_rows(summaries, references, texts)
        good = [not summary.error for summary in summaries]
        written, scores = list(compress(summaries, good)), scores[np.array(good, bool)]
        sources = [text or "" for text in compress(() if texts is None else texts, good)]
        shortened = [s.text != text for s, text in zip(written, sources, strict=False)]
        measures = _score_measures(scores) | _length_measures(written, sources)
        return cls(
            total=len(summaries),
            reused=reused,
            failed=good.count(False),
            unchanged=sum(map(bool, compress(sources, map(operator.not_, shortened)))),
            microseconds=round(seconds * 1e6),
            measures={name: d for name, v in measures.items() if (d := Distribution.of(v)).bins},
            positions=_positions(
                list(compress(written, shortened)), list(compress(sources, shortened))
            ),
            methods=_few(Counter(label(summary.method) for summary in written)),
            failures=_failures(ids, summaries),
            examples=excerpts.pick(
                list(compress(ids, good)),
                written,
                sources,
                None if references is None else list(compress(references, good)),
                scores[:, SYSTEM, :, F],
                text_format,
            ),
        )

    def __add__(self, other: Self) -> Self:
        shown = _added(self.examples, other.examples)
        return type(self)(
            total=self.total + other.total,
            reused=self.reused + other.reused,
            failed=self.failed + other.failed,
            unchanged=self.unchanged + other.unchanged,
            members=self.members + other.members,
            failed_members=self.failed_members + other.failed_members,
            microseconds=self.microseconds + other.microseconds,
            measures=_added(self.measures, other.measures),
            positions=tuple(map(operator.add, self.positions, other.positions)),
            methods=_few(_added(self.methods, other.methods)),
            failures=_few(_added(self.failures, other.failures)),
            examples={group: excerpts.lowest(group, rows) for group, rows in shown.items()},
        )

    def to_json(self) -> bytes:
        return TypeAdapter(RowStats).dump_json(self)

    @staticmethod
    def from_json(data: bytes | str) -> "RowStats":
        return TypeAdapter(RowStats).validate_json(data)


def summary_words(summaries: Sequence[Summary]) -> Ints:
    return count_words([summary.text for summary in summaries])


def _score_measures(scores: Floats) -> dict[str, Floats]:
    measures = {}
    for index, metric in enumerate(METRICS):
        system, baseline = scores[:, SYSTEM, index], scores[:, LEAD3, index]
        for column, part in enumerate(Score._fields):
            measures[f"rouge.{metric}.{part}"] = system[:, column]
            measures[f"lead3.{metric}.{part}"] = baseline[:, column]
        measures[f"margin.{metric}"] = system[:, F] - baseline[:, F]
    return measures


def _length_measures(summaries: list[Summary], texts: list[str]) -> dict[str, Floats]:
    measures = {"summary_words": summary_words(summaries).astype(float)}
    if texts:
        sizes = np.array([len(text) or np.nan for text in texts], float)
        measures["source_characters"] = sizes
        measures["kept_per_mille"] = 1000 * np.array([len(s.text) for s in summaries]) / sizes
    return measures


def _positions(summaries: list[Summary], texts: list[str]) -> tuple[int, ...]:
    """Each row counts the same, spread over the parts of its text that its spans cover."""
    bounds = bounds_of([len(summary.source_spans) for summary in summaries])
    spans = chain.from_iterable(summary.source_spans for summary in summaries)
    starts, ends = np.fromiter(chain.from_iterable(spans), np.int64).reshape(-1, 2).T
    rows = owners(bounds)
    sizes = np.array(list(map(len, texts)), np.int64)[rows]
    weights = 1e6 / np.maximum(sums(ends - starts, bounds), 1)[rows]
    before = [
        np.rint((np.clip(sizes * edge, starts, ends) - starts) * weights).astype(np.int64).sum()
        for edge in np.linspace(0, 1, POSITION_BINS + 1)
    ]
    return tuple(np.diff(before).tolist())


def _failures(ids: Sequence[object], summaries: Sequence[Summary]) -> dict[str, Failure]:
    causes = defaultdict(list)
    for name, summary in zip(ids, summaries, strict=True):
        if summary.error:
            causes[label(summary.error)].append(label(name))
    return {
        cause: Failure(len(names), tuple(heapq.nsmallest(_IDS_PER_CAUSE, names)))
        for cause, names in _few(causes).items()
    }


def _few(named: Mapping[str, V]) -> dict[str, V]:
    """Caps the keys by keeping the shortest. Keeping the commonest would depend on the sharding."""
    names = heapq.nsmallest(_NAMES, named, key=lambda name: (len(name), name))
    return {name: named[name] for name in names}


def _added(left: dict[str, V], right: dict[str, V]) -> dict[str, V]:
    both = {name: operator.add(left[name], right[name]) for name in left.keys() & right.keys()}
    return left | right | both
