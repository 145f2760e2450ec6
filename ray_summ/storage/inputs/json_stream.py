"""JSON whose records are not one to a line: an array, or objects indented or end to end.

Only a parser can tell where a record ends, so the file is read from its start, and a fault in its
syntax makes all of it unreadable. It is held a record at a time, however long its lines are.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from ray_summ.storage.inputs import sequential, streams
from ray_summ.storage.inputs.files import CorruptInput, InputFile, cached_per_file

_BLOCK_BYTES = 1 << 18
_LAYOUTS = re.compile(
    rb"""(?:\xef\xbb\xbf)? \s*+ (?:
        \[ \s*+ (?: [{\]"] | null )                   # an array, and no line such as "[INFO] ..."
      | \{ [^\n]*+ (?<!\}) (?<!\}\r) \n \s*+ "        # an object that goes on in the next line
      | (?=\{) (?: [^}]*+ \} (?![\r\n]) )+? [ \t]*+ \{ " [^\s,:}\]]  # as Firehose joins them
    )""",
    re.VERBOSE,
)
_NEXT = re.compile(r"(?:\s|\xef\xbb\xbf)*+", re.ASCII)
_LONGEST_TOKEN = 16
"""A fault this near to the end of a block may be a word or an escape that the block cuts."""
_skip_value = json.JSONDecoder(strict=False, parse_int=len, parse_float=len).raw_decode


@cached_per_file
def is_stream(file: InputFile) -> bool:
    with streams.opened(file, (0, _BLOCK_BYTES)) as stream:
        return bool(_LAYOUTS.match(stream.read(_BLOCK_BYTES)))


def records(file: InputFile, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, str]]:
    """As `streams.lines`, with a record's text for a line."""
    spans = sequential.overlapping(file, partial(_spans, file), start, stop)
    return streams.decoded(span for span in spans if span[0] >= start)


def first_records(file: InputFile) -> Iterator[tuple[int, str]]:
    return streams.decoded(_spans(file, streams.HEAD_BYTES))


def complaint(error: Exception) -> str:
    cause = getattr(error, "msg", "too large or too deep a value")
    return f"not valid JSON ({re.sub('( starting)? at$', '', cause)})."


def _spans(file: InputFile, expected_stop: int | None = None) -> Iterator[sequential.Span[str]]:
    with streams.opened(file, (0, expected_stop or file.size)) as stream:
        text = _Scanner(file, stream)
        while text.peek():
            if not text.take("["):
                yield text.value()
            elif not text.take("]"):
                yield text.value()
                while text.take(","):
                    yield text.value()
                if not text.take("]"):
                    raise text.corrupt("not valid JSON (Expecting ',' or ']').", text.at)


class _Scanner:
    """A window on the text. Latin-1 makes one character of each byte, as in `streams`."""

    def __init__(self, file: InputFile, stream: BinaryIO) -> None:
        self.file, self.stream = file, stream
        self.window = ""
        self.at = self.bytes_before = self.lines_before = 0

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        while True:
            self.at = _NEXT.match(self.window, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.window) or not self._read_more():
                return self.window[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self) -> sequential.Span[str]:
        self.peek()
        while True:
            try:
                _, end = _skip_value(self.window, self.at)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self.window) - _LONGEST_TOKEN
                if not ((near_end or "Unterminated" in error.msg) and self._read_more()):
                    raise self.corrupt(complaint(error), error.pos) from None
            except RecursionError as error:
                raise self.corrupt(complaint(error), self.at) from None
            else:
                if end < len(self.window) or not self._read_more():
                    start, self.at = self.at, end
                    before = self.bytes_before
                    return before + start, before + end, self.window[start:end]

    def corrupt(self, problem: str, at: int) -> CorruptInput:
        line = 1 + self.lines_before + self.window.count("\n", 0, at)
        return CorruptInput(
            f"{self.file.uri}, line {line}, byte {self.bytes_before + at:,}: {problem}"
        )

    def _read_more(self) -> bool:
        """Doubles what is left, so that parsing a long record again and again stays linear."""
        left = len(self.window) - self.at
        if left > streams.MAX_ROW_BYTES:
            raise self.corrupt(streams.TOO_LONG, self.at)
        if self.bytes_before + len(self.window) > streams.HEAD_BYTES:
            streams.check_expansion(self.file)
        if block := self.stream.read(max(left, _BLOCK_BYTES)):
            self.bytes_before += self.at
            self.lines_before += self.window.count("\n", 0, self.at)
            self.window, self.at = self.window[self.at :] + block.decode("latin-1"), 0
        return bool(block)
