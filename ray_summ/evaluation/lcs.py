"""Longest common subsequences of many pairs at once, a bit for each cell of their tables.

A column of the table is held as the rows at which it does not grow, and the next column takes one
addition (Crochemore et al. 2001, "A fast and practical bit-vector algorithm for the longest common
subsequence problem"). Here the references of many pairs lie side by side in one Python integer,
with a guard bit between them to stop the carry, so that one addition advances them all.

rouge-score fills each table cell by cell in Python, which would take longer than summarizing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ray_summ.arrays import Bools, Ints, bounds_of, owners, ranges, sums
from ray_summ.evaluation.rouge_tokens import Words

_GUARD, _PADDING = -1, -2
_GROUP_BITS = 1 << 13
_BLOCK_CELLS = 1 << 20
_LEAST_BLOCK_STEPS = 64
_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def lcs_lengths(summaries: Words, references: Words) -> Ints:
    """(pairs,) for whole texts."""
    guarded, bounds = _guarded(references.ids, references.text_words)
    lengths = np.zeros(len(bounds) - 1, np.int64)
    for pairs, _, table in _tables(
        summaries.ids, summaries.text_words, guarded, bounds[:-1], bounds[1:]
    ):
        lengths[pairs] = sums(table.growth(), bounds_of(table.widths))
    return lengths


def union_lcs(summaries: Words, references: Words) -> Bools:
    """Whether each reference word is on the LCS of its sentence with some summary sentence."""
    guarded, bounds = _guarded(references.ids, references.sentence_words)
    text_bounds, pair = bounds[references.text_sentences], owners(summaries.text_sentences)
    starts, ends = text_bounds[pair], text_bounds[pair + 1]
    found = np.zeros(len(guarded), bool)
    for _, places, table in _tables(summaries.ids, summaries.sentence_words, guarded, starts, ends):
        found[places[table.trace()]] = True
    return found[guarded != _GUARD]


def _guarded(ids: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """A guard before each group, and the new bounds."""
    return np.insert(ids, bounds[:-1], _GUARD), bounds + np.arange(len(bounds))


@dataclass(frozen=True)
class _Table:
    """The tables of several pairs, side by side."""

    rows: Ints
    """(bits,) reference words and guards."""
    widths: Ints
    """(pairs,) how many of the rows each pair has."""
    columns: Ints
    """(steps, pairs) summary words, padded at the start."""

    def growth(self) -> Bools:
        """The rows at which the last column grows: as many as the LCS is long."""
        words = flat = _integer(self.rows != _GUARD)
        for block in self._blocks():
            flat = _advance(flat, self._matches(block), words)[-1]
        return self._bits(words ^ flat)

    def trace(self) -> Bools:
        """The rows on the LCS that rouge-score picks.

        It walks back from the end: up a column to the first row that matches or grows, and then to
        the column before. With the bits mirrored, one subtraction finds that row in each sentence.
        """
        words, blocks = _integer(self.rows != _GUARD), self._blocks()
        # Only each block's first column is kept, so a long sentence needs little memory.
        firsts = [words]
        for block in blocks[:-1]:
            firsts.append(_advance(firsts[-1], self._matches(block), words)[-1])
        mirror, everything = self._mirror, (1 << len(self.rows)) - 1
        at = mirror((everything ^ words) >> 1 | 1 << len(self.rows) - 1)
        path = 0
        for block, first in zip(reversed(blocks), reversed(firsts), strict=True):
            matches = self._matches(block)
            flats = _advance(first, matches, words)
            for match, flat in zip(reversed(matches), reversed(flats), strict=True):
                stops = mirror(match | everything ^ flat)
                at = stops & (stops ^ stops - at)
                taken = at & mirror(match)
                path |= taken
                at += taken
        return self._bits(mirror(path))

    def _blocks(self) -> list[Ints]:
        steps = max(_BLOCK_CELLS // len(self.rows), _LEAST_BLOCK_STEPS)
        return [self.columns[at : at + steps] for at in range(0, len(self.columns), steps)]

    def _matches(self, block: Ints) -> list[int]:
        """For each column, the rows that hold its word."""
        spread = block if len(self.widths) == 1 else np.repeat(block, self.widths, axis=1)
        packed = np.packbits(spread == self.rows, axis=1, bitorder="little")
        return [int.from_bytes(column, "little") for column in packed]

    def _bytes(self, bits: int) -> bytes:
        return bits.to_bytes((len(self.rows) + 7) // 8, "little")

    def _mirror(self, bits: int) -> int:
        return int.from_bytes(self._bytes(bits).translate(_MIRRORED_BYTES), "big")

    def _bits(self, bits: int) -> Bools:
        packed = np.frombuffer(self._bytes(bits), np.uint8)
        return np.unpackbits(packed, count=len(self.rows), bitorder="little").view(bool)


def _tables(
    ids: Ints, bounds: Ints, guarded: Ints, starts: Ints, ends: Ints
) -> Iterator[tuple[Ints, Ints, _Table]]:
    """Pairs each group of `ids` with its range of `guarded`, those of like length in one table.

    Yields the groups, the places in `guarded` of the table's rows, and the table.
    """
    lengths, widths = np.diff(bounds), ends - starts
    order = np.argsort(lengths)
    order = order[(lengths[order] > 0) & (widths[order] > 0)]
    # A new table starts when one is full, and before padding would outweigh the words.
    tables = np.cumsum(widths[order]) // _GROUP_BITS + np.log2(lengths[order] // 64 + 1).astype(int)
    for groups in np.split(order, np.flatnonzero(np.diff(tables)) + 1) if len(order) else ():
        places = ranges(starts[groups], widths[groups])
        at = bounds[groups + 1] + np.arange(-lengths[groups[-1]], 0)[:, None]
        columns = np.where(at >= bounds[groups], ids.take(at, mode="clip"), _PADDING)
        yield groups, places, _Table(guarded[places], widths[groups], columns)


def _advance(flat: int, matches: list[int], words: int) -> list[int]:
    """The columns that follow `flat`. `words` masks the guards."""
    columns = []
    for match in matches:
        kept = flat & match
        flat = (flat + kept | flat ^ kept) & words
        columns.append(flat)
    return columns


def _integer(bits: Bools) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little"), "little")
