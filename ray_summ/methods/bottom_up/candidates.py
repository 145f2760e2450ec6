"""What the search can choose from: each candidate in a few compressions, and with its context."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Floats, Ints
from ray_summ.grounding.compressions import (
    Compression,
    Compressions,
    opening,
    title,
    title_words,
    whole,
)
from ray_summ.grounding.context import Context
from ray_summ.grounding.cuts import Spans, find_spans
from ray_summ.methods.bottom_up.parts import Parts

Passage = tuple[Compression, ...]
"""What one step of the search adds to a summary."""

ONE_LINE = 24
"""A summary of up to so many words is one line, which takes more cuts and more care."""

# Reading for cuts is slow. So it stops at so many candidates, once those have this many times the
# reference's words: the others seldom get into a summary.
_FEWEST_SHORTENED, _SHORTENED_FACTOR = 4, 1.8
# A cut's risk, for each nat, as so many words of the best sentence.
_RISK = 2.0
_TITLES = 4


class Effort(NamedTuple):
    cuts: int
    least_chance: float
    prices: tuple[float, ...]
    """What a freed word could bring elsewhere, as a share of what the best sentence's bring."""
    kept: int
    """How many compressions are offered at each price."""


_USUAL = Effort(cuts=6, least_chance=0.7, prices=(0.45, 0.8), kept=1)
_TOO_LONG = Effort(cuts=9, least_chance=0.6, prices=(0.1, 0.6), kept=1)
_ONE_LINE = Effort(cuts=11, least_chance=0.4, prices=(0.1,), kept=5)


def find_passages(context: Context, parts: Parts, shorten: bool) -> list[list[Passage]]:
    """Those of each part. All are within its limit."""
    passages = [
        {sentence: found for sentence in own if (found := context.passage(sentence))}
        for own in parts.candidates
    ]
    read = [
        (part, sentence)
        for part, own in enumerate(passages)
        for sentence in _worth_shortening(
            context, own, parts.limits[part], parts.reference_words[part]
        )
    ]
    shortened = _shortened(context, parts, *np.array(read).T) if shorten and read else {}
    return [
        list(_offers(context, own, shortened, part, parts.limits[part], shorten))
        for part, own in enumerate(passages)
    ]


def _worth_shortening(
    context: Context, passages: dict[int, list[int]], limit: int, reference_words: float
) -> list[int]:
    """The best candidates, and all of a passage that is too long as it stands."""
    words, found, total = context.documents.line_words, [], 0
    for place, (sentence, own) in enumerate(passages.items()):
        if place >= _FEWEST_SHORTENED and total >= _SHORTENED_FACTOR * reference_words:
            break
        found += own if words[own].sum() > limit else [sentence]
        total += words[sentence]
    return list(dict.fromkeys(found))


def _offers(
    context: Context,
    passages: dict[int, list[int]],
    shortened: dict[tuple[int, int], list[Compression]],
    part: int,
    limit: int,
    shorten: bool,
) -> Iterator[Passage]:
    documents = context.documents
    members = {member: whole(documents, member) for own in passages.values() for member in own}
    ways = {m: [each, *shortened.get((part, m), ())] for m, each in members.items()}
    offers: list[Passage] = [(each,) for m in members if context.statements[m] for each in ways[m]]
    for sentence, own in passages.items():
        if len(own) > 1:
            offers.append(tuple(members[member] for member in own))
            offers.append(
                tuple(_briefest(context, ways[member], member == sentence) for member in own)
            )
    if shorten and limit <= ONE_LINE:  # No sentence of another language can be cut.
        alone = [s for s, own in passages.items() if len(own) == 1 and not context.english[s]]
        offers += [
            (each,) for sentence in alone[:1] for each in opening(documents, sentence, limit)
        ]
    return (each for each in dict.fromkeys(offers) if sum(line.words for line in each) <= limit)


def _briefest(context: Context, ways: list[Compression], for_itself: bool) -> Compression:
    for_itself &= not context.governing[ways[0].sentence]
    fitting = (w for w in ways if w.form == "sentence" and (for_itself or w.serves(context)))
    return min(fitting, key=lambda each: each.words)


def _shortened(
    context: Context, parts: Parts, part: Ints, sentences: Ints
) -> dict[tuple[int, int], list[Compression]]:
    """By part and sentence."""
    documents, worth = context.documents, parts.predictions.worth
    cuts, titles = find_spans(documents, sentences, context.english[sentences])
    limits, words = parts.limits[part], documents.line_words[sentences]
    densities = np.full(len(parts.limits), 1e-6)
    np.maximum.at(densities, part, documents.statement_sums(worth)[sentences] / (words + 3))
    found = defaultdict(list)
    keys = list(zip(part.tolist(), sentences.tolist(), strict=True))
    efforts = np.where(limits <= ONE_LINE, 2, words > limits)
    for level, effort in enumerate((_USUAL, _TOO_LONG, _ONE_LINE)):
        if not len(rows := np.flatnonzero(efforts == level)):
            continue
        table = Compressions(documents, sentences[rows], cuts.rows(rows), *effort[:2])
        density = densities[part[rows], None]
        costs = table.losses(worth) + _RISK * table.risks * density
        costs[table.words > limits[rows, None]] = np.inf
        for price in effort.prices:
            for row, combination in _least(costs + price * density * table.words, effort.kept):
                if combination:
                    found[keys[rows[row]]].append(table.get(row, combination))
    rows = np.flatnonzero((limits <= ONE_LINE) & context.asserted[sentences])
    for row, each in _titles(context, sentences[rows], titles.rows(rows), limits[rows], worth):
        found[keys[rows[row]]].append(each)
    return found


def _titles(
    context: Context, sentences: Ints, titles: Spans, limits: Ints, worth: Floats
) -> Iterator[tuple[int, Compression]]:
    words = title_words(context.documents, titles, limits[:, None])
    totals = np.append(0, np.cumsum(worth))
    costs = (totals[titles.starts] - totals[titles.ends]) / (words.clip(max=1e3) + limits[:, None])
    costs[np.isinf(words)] = np.inf
    for row, column in _least(costs, _TITLES):
        yield row, title(int(sentences[row]), titles, words, row, column)


def _least(costs: Floats, count: int) -> Iterator[tuple[int, int]]:
    """The rows and columns of each row's `count` least finite costs, which it uses up."""
    rows = np.arange(len(costs))
    for _ in range(count):
        columns = costs.argmin(1)
        finite = np.isfinite(costs[rows, columns])
        yield from zip(rows[finite].tolist(), columns[finite].tolist(), strict=True)
        costs[rows, columns] = np.inf
