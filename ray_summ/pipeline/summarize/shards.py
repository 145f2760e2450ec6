"""Cuts the input into shards. The plan depends on the files alone, never on the cluster.

Small files are packed by their listed size, unopened. Whoever reads such a shard and finds far more
text than was guessed stops, and cuts it into smaller ones. It is cut by halving its list of files,
so that a later run can find the finished halves without opening anything.
"""

import hashlib
import math
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Protocol

from ray_summ.pipeline.columns import Columns, Failures, Rows, TooMuchTextError
from ray_summ.storage import inputs
from ray_summ.storage.inputs import InputFile, Piece

_SHARDS_WANTED = 48
_SHARD_SECONDS = (2.0, 60.0)
"""Long enough to hide the cost of a task, and short enough to lose to a dying machine."""
_MAX_SHARD_BYTES = 16 << 20
_PAGE_COST = 1 / 16
"""Of a byte of a web page, beside one of prose. In too small a shard, a model is far slower."""
SLACK = 3
"""A shard whose size was guessed may hold this many times the target."""


def key_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


class Shard(Protocol):
    @property
    def key(self) -> str:
        """Two shards with one key give the same output."""

    @property
    def text_bytes(self) -> int: ...

    def read(self, columns: Columns) -> tuple[Rows, Failures]:
        """May raise `OversizedError`."""


@dataclass(frozen=True)
class FileShard:
    key: str
    pieces: tuple[Piece, ...]
    target: int
    is_measured: bool

    @property
    def text_bytes(self) -> int:
        return sum(piece.text_bytes for piece in self.pieces)

    @property
    def file_names(self) -> set[str]:
        return {piece.file.name for piece in self.pieces}

    def read(self, columns: Columns) -> tuple[Rows, Failures]:
        try:
            return columns.read(self.pieces, math.inf if self.is_measured else SLACK * self.target)
        except TooMuchTextError:
            pass  # What was read is freed only once the error is.

        def measure(piece: Piece) -> list[Piece]:
            guessed = _is_guessed(piece.file, self.target)
            return inputs.split(piece.file, self.target, columns.names) if guessed else [piece]

        measured = self.pieces[0].file.store.map(measure, self.pieces)
        raise OversizedError(self._cut(dict(zip(self.pieces, measured, strict=True))))

    def resumed(self, finished: Container[str]) -> list["FileShard"]:
        """Itself, or the smaller shards that an earlier run cut it into and partly finished."""
        if self.is_measured or self.key in finished or len(self.pieces) == 1:
            return [self]
        smaller = [shard for half in self._halves() for shard in half.resumed(finished)]
        return smaller if any(shard.key in finished for shard in smaller) else [self]

    def _cut(self, measured: dict[Piece, list[Piece]]) -> list["FileShard"]:
        pieces = tuple(chain.from_iterable(measured[piece] for piece in self.pieces))
        whole = FileShard(self.key, pieces, self.target, is_measured=True)
        if whole.text_bytes <= SLACK * self.target or len(pieces) == 1:
            return [whole]
        if len(self.pieces) > 1:
            return [shard for half in self._halves() for shard in half._cut(measured)]
        return [replace(whole, key=key_of(self.key, p.start, p.stop), pieces=(p,)) for p in pieces]

    def _halves(self) -> list["FileShard"]:
        middle = len(self.pieces) // 2
        halves = enumerate([self.pieces[:middle], self.pieces[middle:]])
        return [replace(self, key=key_of(self.key, at), pieces=half) for at, half in halves]


class OversizedError(Exception):
    """The shard's place is taken by `shards`, which are measured and never raise this."""

    def __init__(self, shards: list[FileShard]) -> None:
        self.shards = shards


def shard_bytes(files: Sequence[InputFile], seconds_per_byte: float) -> int:
    """A power of two, so that a corpus can grow a good deal before its shards are cut anew."""
    size = sum(file.text_bytes for file in files)
    pages = sum(file.text_bytes for file in files if file.format == "html") / max(size, 1)
    seconds_per_byte *= 1 - pages * (1 - _PAGE_COST)
    least, most = (seconds / seconds_per_byte for seconds in _SHARD_SECONDS)
    wanted = size / _SHARDS_WANTED
    return 2 ** int(math.log2(min(max(wanted, least), most, _MAX_SHARD_BYTES)))


def plan(
    files: Sequence[InputFile], target: int, identity: str, names: Sequence[str] | None = None
) -> list[FileShard]:
    """Shards in the input's order. `identity` stands for all else that decides their output."""

    def split(file: InputFile) -> list[Piece]:
        guessed = _is_guessed(file, target)
        return [Piece(file, file.text_bytes)] if guessed else inputs.split(file, target, names)

    shards = []
    for pieces in _packed(chain.from_iterable(files[0].store.map(split, files)), target):
        places = [(p.file.uri, p.file.name, p.file.version, p.start, p.stop) for p in pieces]
        is_measured = not any(_is_guessed(piece.file, target) for piece in pieces)
        shards.append(FileShard(key_of(identity, places), tuple(pieces), target, is_measured))
    return shards


def _is_guessed(file: InputFile, target: int) -> bool:
    return file.is_compressed and file.text_bytes <= target


def _packed(pieces: Iterable[Piece], target: int) -> Iterator[list[Piece]]:
    """Past half the target, a hash of the last file's name decides where a shard ends.

    Filling each shard to the brim would let one new file move every later boundary. This way the
    boundaries soon fall where they fell before, as in content-defined chunking.
    """
    packed: list[Piece] = []
    size = 0
    for piece in pieces:
        if packed and size + piece.text_bytes > 1.5 * target:
            yield packed
            packed, size = [], 0
        packed.append(piece)
        size += piece.text_bytes
        draw = int(key_of(piece.file.name), 16) / 2**64
        if size >= target / 2 and draw < piece.text_bytes / (target / 2):
            yield packed
            packed, size = [], 0
    if packed:
        yield packed
