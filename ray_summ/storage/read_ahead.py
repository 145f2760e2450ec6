"""A remote file as a seekable reader that makes few requests, however little is read at a time.

fsspec's read-ahead keeps one window, so reading Parquet columns in turns would fetch them again.
"""

import io
from collections.abc import Callable, Iterable
from typing import Any

from ray_summ.storage.store import Range

MIN_REQUEST_BYTES = 1 << 20
MAX_REQUEST_BYTES = 16 << 20
"""Also the most that is held for each range."""
_GROWTH = 4


class ReadAhead(io.RawIOBase):
    """Fetches each of the `expected` ranges whole, or in the largest parts if it is long.

    Several can be read in turns, as the columns of a Parquet file are. Anywhere else, requests
    start small and grow for as long as each read follows the last.
    """

    def __init__(
        self, fetch: Callable[[int, int], bytes], size: int, expected: Iterable[Range] = ()
    ) -> None:
        self.fetch, self.size, self.expected = fetch, size, _merged(expected)
        self.position = 0
        self.buffers: dict[Range | None, tuple[int, bytes]] = {}
        """The offset and bytes last fetched for each expected range, and for anywhere else."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        if self.position >= self.size:
            return 0
        data = (self._buffered() or self._fetched(len(buffer)))[: len(buffer)]
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def readall(self) -> bytes:
        start, self.position = self.position, max(self.position, self.size)
        return self.fetch(start, self.size) if start < self.size else b""

    def close(self) -> None:
        self.buffers.clear()
        super().close()

    def _buffered(self) -> memoryview | None:
        for start, data in self.buffers.values():
            if 0 <= self.position - start < len(data):
                return memoryview(data)[self.position - start :]
        return None

    def _fetched(self, wanted: int) -> memoryview:
        start = self.position
        within = next((span for span in self.expected if span[0] <= start < span[1]), None)
        if within:
            count = min(within[1] - start, MAX_REQUEST_BYTES)
        else:
            before, last = self.buffers.get(None, (0, b""))
            grown = _GROWTH * len(last) if before + len(last) == start else 0
            count = max(wanted, MIN_REQUEST_BYTES, min(grown, MAX_REQUEST_BYTES))
        data = self.fetch(start, min(start + count, self.size))
        self.buffers[within] = (start, data)
        return memoryview(data)


def _merged(ranges: Iterable[Range]) -> list[Range]:
    """Neighbours are joined while one request can hold them: a small gap costs less than two."""
    merged: list[Range] = []
    for start, stop in sorted(ranges):
        if (
            merged
            and start - merged[-1][1] <= MIN_REQUEST_BYTES
            and stop - merged[-1][0] <= MAX_REQUEST_BYTES
        ):
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return merged
