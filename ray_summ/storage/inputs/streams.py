"""The lines of a file that may be compressed, each with its offset in the UTF-8 text."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from ray_summ.storage.inputs import sequential
from ray_summ.storage.inputs.files import CorruptInput, InputFile, cached_per_file
from ray_summ.storage.store import Range

MAX_ROW_BYTES = 256 << 20
"""Far past the longest text that a method accepts, so that a long one fails in its own row."""
TOO_LONG = f"a row is longer than the limit of {MAX_ROW_BYTES >> 20} MiB."
MAX_EXPANSION = 200
"""Prose shrinks to a third, and the most repetitive markup to a fiftieth."""
EXPANDS = f"it expands to over {MAX_EXPANSION} times its size, as a decompression bomb does."
NOT_UTF8 = (
    'this is not UTF-8. Save the file as UTF-8 ("CSV UTF-8" in Excel), or convert it: '
    "iconv -f cp1252 -t utf-8."
)
_UTF8_MARK = codecs.BOM_UTF8.decode("latin-1")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
HEAD_BYTES = 1 << 20
_SAMPLE_BYTES = (1 << 20, 4 << 20)
_MAX_SAMPLED_TEXT_BYTES = 1 << 30
_BLOCK_BYTES = 1 << 18
_LAST_LINE_BYTES = 1 << 18
"""Fetched past the end of a range, for the line that starts in it and ends beyond."""
_MAX_COUNTED_BYTES = 256 << 20


class Undecodable(str):
    """A line that is not UTF-8, with U+FFFD for each byte that is wrong."""


@contextmanager
def opened(file: InputFile, expected: Range) -> Iterator[io.BufferedReader]:
    """The text as UTF-8 bytes, from the start of `expected`. Past 0, the file must be seekable."""
    start, stop = expected
    with file.open([(start, stop + _LAST_LINE_BYTES)]) as source:
        stream = _decompressed(file, source)
        if start:
            stream.seek(start)
            yield stream
            return
        if stream.peek(2).startswith(_UTF16_MARKS):
            native = pa.PythonFile(stream, "r")
            stream = io.BufferedReader(pa.transcoding_input_stream(native, "utf-16", "utf-8"))
        # Without its mark, UTF-16 can pass for UTF-8 with a NUL between the letters.
        head = stream.peek(256)[:256]
        if head.count(0) > 1 + len(head) // 32:
            raise file.corrupt(NOT_UTF8)
        yield stream


@cached_per_file
def is_seekable(file: InputFile) -> bool:
    if file.compression:
        return False
    with opened(file, (0, 0)) as stream:
        return stream.seekable()


@cached_per_file
def estimate_size(file: InputFile) -> int:
    """The text's size, if the rest of the file is compressed as well as its start."""
    if not (file.compression and file.size):
        return file.size
    least, most = _SAMPLE_BYTES
    sample, size = min(max(file.size // 8, least), most), 0
    with file.open([(0, sample + _BLOCK_BYTES)]) as source:
        stream = _decompressed(file, source)
        while block := stream.read(_BLOCK_BYTES):
            size += len(block)
            if size > max(MAX_ROW_BYTES, MAX_EXPANSION * source.tell()):
                raise file.corrupt(EXPANDS)
            if source.tell() > sample or size > _MAX_SAMPLED_TEXT_BYTES:
                break
        return size * file.size // source.tell()


def check_expansion(file: InputFile) -> None:
    """Decompressing a sample is far quicker than parsing all that a bomb expands to."""
    estimate_size(file)


def whole(file: InputFile) -> bytes:
    """Its bytes, decompressed."""
    with file.open() as source:
        stream, blocks = _decompressed(file, source), bytearray()
        while block := stream.read(_BLOCK_BYTES):
            blocks += block
            if len(blocks) > MAX_ROW_BYTES:
                raise file.corrupt(TOO_LONG)
        return bytes(blocks)


def lines(file: InputFile, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, str]]:
    """(offset, line) for the lines that start from `start` up to `stop`. They keep their ends.

    The caller decides what an `Undecodable` line costs.
    """
    if (start, stop) == (0, None) or is_seekable(file):
        spans = _raw_lines(file, start, stop)
    else:
        spans = sequential.overlapping(file, partial(_raw_lines, file), start, stop)
    return decoded(span for span in spans if span[0] >= start)


def first_lines(file: InputFile) -> Iterator[tuple[int, str]]:
    """`lines`, for a reader that will stop at about `HEAD_BYTES`."""
    return decoded(_raw_lines(file, expected_stop=HEAD_BYTES))


def decoded(spans: Iterable[sequential.Span[str]]) -> Iterator[tuple[int, str]]:
    for offset, _, raw in spans:
        if offset == 0:
            raw = raw.removeprefix(_UTF8_MARK)
        try:
            line = raw if raw.isascii() else raw.encode("latin-1").decode()
        except UnicodeDecodeError:
            line = Undecodable(raw.encode("latin-1").decode(errors="replace"))
        yield offset, line


def corrupt_at(file: InputFile, offset: int, problem: str) -> CorruptInput:
    return CorruptInput(f"{file.uri}, {place(file, offset)}: {problem}")


def place(file: InputFile, offset: int) -> str:
    """Lines are counted only now, since a piece does not know how many lie before it."""

    def numbered() -> Iterator[sequential.Span[int]]:
        return ((begin, end, n) for n, (begin, end, _) in enumerate(_raw_lines(file), 1))

    if offset > _MAX_COUNTED_BYTES:
        return f"byte {offset:,}"
    if not offset:
        return "line 1"
    # The line before is looked up, as this one may be too long to read.
    [(_, _, before)] = sequential.overlapping((file, "numbers"), numbered, offset - 1, offset)
    return f"line {before + 1}"


def _raw_lines(
    file: InputFile, start: int = 0, stop: int | None = None, expected_stop: int | None = None
) -> Iterator[sequential.Span[str]]:
    """Latin-1 makes one character of each byte, so lengths add up to offsets."""
    offset = max(start - 1, 0)
    with opened(file, (offset, stop or expected_stop or file.size)) as stream:
        text = io.TextIOWrapper(stream, "latin-1", newline="")
        if start:  # The line that holds the byte before `start` is an earlier piece's.
            offset += len(text.readline(-1 if stop is None else stop - offset))
        while (stop is None or offset < stop) and (line := text.readline(MAX_ROW_BYTES + 1)):
            if len(line) > MAX_ROW_BYTES:
                raise corrupt_at(file, offset, TOO_LONG)
            end = offset + len(line)
            if offset <= 2 * HEAD_BYTES < end:
                check_expansion(file)
            yield offset, end, line
            offset = end


def _decompressed(file: InputFile, source: Any) -> io.BufferedReader:
    if file.compression:
        source = pa.CompressedInputStream(source, file.compression)
    return source if isinstance(source, io.BufferedReader) else io.BufferedReader(source)
