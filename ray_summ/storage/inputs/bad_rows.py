"""When a line that cannot be read costs one row, and when it makes its whole file unreadable.

An unreadable file keeps its published rows. So whatever looks like a half-written file is one.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from ray_summ.storage.inputs import streams
from ray_summ.storage.inputs.files import InputFile, Piece

HALF_WRITTEN = "The file may be half written."
_ZEROS = "\0" * 4
_FEW = 2
"""So many bad rows say nothing of a file, even if they are most of one small piece."""

T = TypeVar("T")


class BadRow(NamedTuple):
    problem: str
    cells: dict
    """Those that could still be read, such as the id."""


def check_written(file: InputFile, offset: int, line: str, problem: str) -> None:
    """For a bad line. A write that stops leaves a line with no end, or a stretch of zeros."""
    if not line.endswith(("\n", "\r")) or _ZEROS in line:
        raise streams.corrupt_at(file, offset, f"{problem} {HALF_WRITTEN}")


def check_ending(file: InputFile, document: str) -> None:
    """A download or a copy that stops leaves zeros in the room that it had set aside."""
    if document.endswith(_ZEROS):
        raise file.corrupt(f"it ends in NUL bytes. {HALF_WRITTEN}")


def mostly_good(piece: Piece, rows: Iterable[tuple[int, T]]) -> Iterator[tuple[int, T]]:
    """The rows. If most are bad, the file is unreadable, and that is raised after the last."""
    first: tuple[int, str] | None = None
    bad = total = 0
    for offset, row in rows:
        total += 1
        if isinstance(row, BadRow):
            first, bad = first or (offset, row.problem), bad + 1
        yield offset, row
    is_whole = (piece.start, piece.stop) == (0, None)
    if first and 2 * bad > total and (bad > _FEW or is_whole):
        offset, problem = first
        raise streams.corrupt_at(piece.file, offset, f"{problem} Most rows are unreadable too.")


def errors(file: InputFile, offsets: list[int], rows: list, by_line: bool = True) -> dict[int, str]:
    """A batch's `errors`."""
    place = partial(streams.place, file) if by_line else "byte {:,}".format
    return {
        at: f"{file.label}, {place(offsets[at])}: {row.problem}"
        for at, row in enumerate(rows)
        if isinstance(row, BadRow)
    }
