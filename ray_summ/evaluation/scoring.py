"""ROUGE-N, ROUGE-L and ROUGE-Lsum (Lin 2004), from 0 to 100, for a batch at a time.

The tests hold English scores equal to rouge-score's, which is tens of times slower.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from ray_summ.arrays import Floats, Ints, bounds_of, owners
from ray_summ.coercion import is_collection, to_list, to_python
from ray_summ.errors import UserError
from ray_summ.evaluation.lcs import lcs_lengths, union_lcs
from ray_summ.evaluation.rouge_tokens import Words, read_pairs, with_line_breaks

Reference = str | Sequence[str] | None

METRICS = ("rouge1", "rouge2", "rougeL", "rougeLsum")
MAIN_METRICS = ("rouge1", "rouge2", "rougeLsum")
"""The three that papers report."""
PRECISION, RECALL, F = range(3)

SIGNATURE = "rouge:2|stem:porter+snowball|references:best-f|lsum:lines-or-sentences"
"""Scores compare only under one signature. Its number rises whenever a score would change."""

MAX_CHARACTER_PRODUCT = 10**12
"""The LCS takes time in proportion to the product of a pair's lengths: this is a book by a book."""

_BATCH_CHARACTERS = 1_000_000


class Score(NamedTuple):
    precision: float
    recall: float
    f: float


def rouge(
    summaries: Iterable[str],
    references: Iterable[Reference],
    *,
    metrics: Sequence[str] = METRICS,
    stem: bool = True,
    split_sentences: bool = True,
) -> list[dict[str, Score]]:
    """Each summary's scores against its reference: `rouge(...)[0]["rouge1"].f`.

    A list of references gives, for each metric, the score with the best F. None gives NaN.
    `metrics` may hold rougeN for any N. `split_sentences` lets rougeLsum find the sentences of a
    text that has no line breaks.
    """
    scores = rouge_array(
        summaries, references, metrics=metrics, stem=stem, split_sentences=split_sentences
    )
    return [dict(zip(metrics, map(Score._make, row), strict=True)) for row in scores.tolist()]


def rouge_array(
    summaries: Iterable[str],
    references: Iterable[Reference],
    *,
    metrics: Sequence[str] = METRICS,
    stem: bool = True,
    split_sentences: bool = True,
) -> Floats:
    """As `rouge`, in an array of (rows, metrics, 3) whose last axis is PRECISION, RECALL, F."""
    if not metrics or not all(re.fullmatch(r"rouge([1-9][0-9]?|L|Lsum)", m) for m in metrics):
        raise UserError(f"metrics must list rouge1, rouge2, ..., rougeL or rougeLsum: {metrics!r}.")
    left, right, bounds = _pairs(summaries, references)
    scores = np.zeros((len(left), len(metrics), 3))
    batches = np.cumsum([len(a) + len(b) + 1 for a, b in zip(left, right, strict=True)])
    starts = np.flatnonzero(np.diff(batches // _BATCH_CHARACTERS, prepend=-1)).tolist()
    for batch in map(slice, starts, [*starts[1:], None]):
        sides = left[batch], right[batch]
        if split_sentences and "rougeLsum" in metrics:
            sides = with_line_breaks(sides[0]), with_line_breaks(sides[1])
        words = read_pairs(*sides, stem)
        scores[batch] = np.stack([_score(metric, *words) for metric in metrics], axis=1)
    return 100 * _best(scores, bounds)


def alternatives(reference: Reference) -> list[str]:
    """A row's references, whether it has one, several or none."""
    several = is_collection(reference) and not isinstance(reference, Mapping)
    texts = map(to_python, cast(Sequence[str], reference) if several else [reference])
    return [text for text in texts if text is not None]


def _pairs(
    summaries: Iterable[str], references: Iterable[Reference]
) -> tuple[list[str], list[str], Ints]:
    """A summary and a reference for each pair, and the bounds of each row's pairs."""
    usage = "rouge() takes lists of summaries and references"
    texts, choices = to_list(summaries, usage), list(map(alternatives, to_list(references, usage)))
    if len(texts) != len(choices):
        raise UserError(f"There are {len(texts)} summaries but {len(choices)} references.")
    left, right = [], []
    for row, (summary, choice) in enumerate(zip(texts, choices, strict=True)):
        for reference in choice:
            if not (isinstance(summary, str) and isinstance(reference, str)):
                types = f"{type(summary).__name__} and {type(reference).__name__}"
                raise UserError(f"Row {row}: ROUGE compares strings, not {types}.")
            if len(summary) * len(reference) > MAX_CHARACTER_PRODUCT:
                raise UserError(
                    f"Row {row} is too long for ROUGE: the summary's characters times the "
                    f"reference's may not pass {MAX_CHARACTER_PRODUCT:,}."
                )
            left.append(summary)
            right.append(reference)
    return left, right, bounds_of(list(map(len, choices)))


def _score(metric: str, summaries: Words, references: Words) -> Floats:
    """(pairs, 3) from 0 to 1, by rouge-score's arithmetic, so that ties fall the same way."""
    sides = [(words.ids, owners(words.text_words)) for words in (summaries, references)]
    sizes = np.diff([summaries.text_words, references.text_words])
    if metric == "rougeL":
        hits = lcs_lengths(summaries, references)
    elif metric == "rougeLsum":
        found = union_lcs(summaries, references)
        hits = _overlap(sides[0], (sides[1][0][found], sides[1][1][found]), 1, sizes.shape[1])
    else:
        n = int(metric.removeprefix("rouge"))
        hits, sizes = _overlap(sides[0], sides[1], n, sizes.shape[1]), sizes - n + 1
    precision, recall = hits / np.maximum(sizes, 1)
    f = 2 * precision * recall / np.where(hits, precision + recall, 1)
    return np.stack([precision, recall, f], axis=1)


def _overlap(left: tuple[Ints, Ints], right: tuple[Ints, Ints], n: int, pairs: int) -> Ints:
    """How many n-grams the two sides of each pair share. A side is its words and their pairs."""
    ids, texts = np.append(left[0], right[0]), np.append(left[1], right[1] + pairs)
    grams, base = ids.astype(np.int64), int(ids.max(initial=0)) + 1
    for offset in range(1, n):
        if (int(grams.max(initial=0)) + 1) * base * 2 * pairs >= 2**63:
            grams = np.unique(grams, return_inverse=True)[1]
        grams = grams[:-1] * base + ids[offset:]
    texts, whole = texts[: len(grams)], texts[: len(grams)] == texts[n - 1 :]
    # Sorted by n-gram, pair and side, a shared n-gram is an even key followed by the next odd one.
    side = texts >= pairs
    keys = (grams * pairs + texts - side * pairs) * 2 + side
    keys, counts = np.unique(keys[whole], return_counts=True)
    shared = np.flatnonzero(keys[:-1] ^ 1 == keys[1:])
    hits = np.minimum(counts[shared], counts[shared + 1])
    return np.bincount(keys[shared] // 2 % pairs, hits, pairs).astype(np.int64)


def _best(scores: Floats, bounds: Ints) -> Floats:
    """For each row and metric, the first of the row's pairs that has the highest F."""
    best = np.full((len(bounds) - 1, *scores.shape[1:]), np.nan)
    rows, pair_rows = np.flatnonzero(np.diff(bounds)), owners(bounds)
    for metric in range(scores.shape[1]):
        order = np.lexsort((-scores[:, metric, F], pair_rows))
        best[rows, metric] = scores[order[bounds[rows]], metric]
    return best
