"""The lines of a file that may be compressed, each with its offset in the UTF-8 text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from ray_summ.storage.inputs import sequential
from ray_summ.storage.inputs.files import BATCH_BYTES, CorruptInput, InputFile

MAX_ROW_BYTES = 256 << 20
"""Far past the longest text that a method accepts, so that a long one fails in its own row."""
TOO_LONG = f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MiB."
NOT_UTF8 = (
    'this is not UTF-8. Save the file as UTF-8 ("CSV UTF-8" in Excel), or convert it: '
    "iconv -f cp1252 -t utf-8."
)
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SAMPLE_BYTES = 4 << 20
_MAX_COUNTED_BYTES = 256 << 20


@contextmanager
def opened(file: InputFile) -> Iterator[io.BufferedReader]:
    """The text as UTF-8 bytes."""
    with file.open() as source:
        stream = _decompressed(file, source)
        if stream.peek(2).startswith(_UTF16_MARKS):
            native = pa.PythonFile(stream, "r")
            stream = io.BufferedReader(pa.transcoding_input_stream(native, "utf-16", "utf-8"))
        # Without its mark, UTF-16 can pass for UTF-8 with a NUL between the letters.
        head = stream.peek(256)[:256]
        if head.count(0) > 1 + len(head) // 32:
            raise file.corrupt(NOT_UTF8)
        yield stream


@lru_cache(maxsize=2)
def _is_seekable(file: InputFile) -> bool:
    with opened(file) as stream:
        return not file.compression and stream.seekable()


def estimate_size(file: InputFile) -> int:
    """The text's size, if the rest of the file is compressed as well as its start."""
    if not file.compression:
        return file.size
    with file.open() as source:
        stream, size = _decompressed(file, source), 0
        while source.tell() < _SAMPLE_BYTES and (block := stream.read(BATCH_BYTES)):
            size += len(block)
        return size * file.size // source.tell()


def lines(file: InputFile, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, str]]:
    """(offset, line) for the lines that start from `start` up to `stop`. They keep their ends."""
    if (start, stop) == (0, None) or _is_seekable(file):
        spans = _raw_lines(file, start, stop)
    else:
        spans = sequential.overlapping(file, partial(_raw_lines, file), start, stop)
    for offset, _, raw in spans:
        if offset < start:
            continue
        try:
            line = raw if raw.isascii() else raw.encode("latin-1").decode()
        except UnicodeDecodeError:
            raise corrupt_at(file, offset, NOT_UTF8) from None
        yield offset, line.removeprefix("\ufeff") if offset == 0 else line


def corrupt_at(file: InputFile, offset: int, problem: str) -> CorruptInput:
    """Lines are counted only now, since a piece does not know how many lie before it."""
    if offset > _MAX_COUNTED_BYTES:
        return CorruptInput(f"{file.uri}, byte {offset:,}: {problem}")
    return file.corrupt(problem, line=1 + sum(1 for _ in _raw_lines(file, 0, offset)))


def _raw_lines(
    file: InputFile, start: int = 0, stop: int | None = None
) -> Iterator[sequential.Span[str]]:
    """Latin-1 makes one character of each byte, so lengths add up to offsets."""
    with opened(file) as stream:
        offset = stream.seek(start - 1) if start else 0
        text = io.TextIOWrapper(stream, "latin-1", newline="")
        if start:  # The line that holds the byte before `start` is an earlier piece's.
            offset += len(text.readline(-1 if stop is None else stop - offset))
        while (stop is None or offset < stop) and (line := text.readline(MAX_ROW_BYTES + 1)):
            if len(line) > MAX_ROW_BYTES:
                raise corrupt_at(file, offset, TOO_LONG)
            yield offset, offset + len(line), line
            offset += len(line)


def _decompressed(file: InputFile, source: Any) -> io.BufferedReader:
    if file.compression:
        source = pa.CompressedInputStream(source, file.compression)
    return source if isinstance(source, io.BufferedReader) else io.BufferedReader(source)
