"""An .eml file is one row, and an .mbox file has a row for each message.

A row's text is the message as a mail program shows it: a few headers and the decoded body, with
no attachments. An mbox is split by byte ranges: a piece has the messages that start in its range.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import pyarrow as pa

from ray_summ.storage.inputs import bad_rows, sequential, streams
from ray_summ.storage.inputs.files import Batch, InputFile, Piece, batched, even_ranges
from ray_summ.text.markup import UnreadableText
from ray_summ.text.markup.mail.openings import MBOX_LINE

_SCHEMA = pa.schema(
    {
        **dict.fromkeys(["id", "text", "subject", "from", "to"], pa.string()),
        "date": pa.timestamp("us", "UTC"),
        "message_id": pa.string(),
    }
)
_SEPARATOR = re.compile(MBOX_LINE.encode())
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")
_NO_MAIL = "it is no mail message: it has no headers."

Row = dict[str, Any]


def columns(file: InputFile) -> pa.Schema:
    return _SCHEMA


def split(file: InputFile, target_bytes: int, names: Sequence[str] | None) -> list[Piece]:
    size = streams.estimate_size(file)
    if not _is_mbox(file):
        return [Piece(file, size)]
    streams.is_seekable(file)  # Found once here, it is cached for every piece.
    return [
        Piece(file, stop - start, start, stop if stop < size else None)
        for start, stop in even_ranges(size, size / target_bytes)
    ]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    file = piece.file
    messages = _in_range(piece) if _is_mbox(file) else [(0, _only_message(file))]
    for offsets, rows in batched((offset, _row(data)) for offset, data in messages):
        places = [f"@{offset}" if _is_mbox(file) else "" for offset in offsets]
        errors = {}
        for number, (row, place) in enumerate(zip(rows, places, strict=True)):
            row["id"] = file.label + place
            if "error" in row:
                errors[number] = f"{row['id']}: {row['error']}"
        table = pa.RecordBatch.from_pylist(rows, _SCHEMA)
        yield Batch(dict(zip(_SCHEMA.names, table.columns, strict=True)), places, errors)


def _is_mbox(file: InputFile) -> bool:
    return file.extension == "mbox"


def _only_message(file: InputFile) -> bytes:
    data = streams.whole(file)
    bad_rows.check_ending(file, data[-16:].decode("latin-1"))
    return data


def _in_range(piece: Piece) -> Iterator[tuple[int, bytes | None]]:
    file, start, stop = piece.file, piece.start, piece.stop
    streams.check_expansion(file)
    if (start, stop) == (0, None) or streams.is_seekable(file):
        spans = _messages(file, start, stop)
    else:
        spans = sequential.overlapping((file, "mail"), partial(_messages, file), start, stop)
    return ((begin, data) for begin, _, data in spans if begin >= start)


def _messages(
    file: InputFile, start: int = 0, stop: int | None = None
) -> Iterator[sequential.Span[bytes | None]]:
    """None stands for one that is too long. What lies before the first "From " line is one too."""
    offset = begin = max(start - 1, 0)
    data, at_line_start = bytearray(), not start
    ours = not start  # Otherwise, this is the end of an earlier piece's message.
    with streams.opened(file, (offset, stop or file.size)) as stream:
        for line in iter(partial(stream.readline, streams.HEAD_BYTES), b""):
            opens = at_line_start and line.startswith(b"From ") and _SEPARATOR.match(line)
            if (opens or not ours) and stop is not None and offset >= stop:
                break
            if opens:
                yield from _span(begin, offset, data)
                begin, data, ours = offset, bytearray(), True
            if ours and len(data) <= streams.MAX_ROW_BYTES:
                data += line
            offset, at_line_start = offset + len(line), line.endswith(b"\n")
        else:
            if data and not at_line_start:
                raise file.corrupt(f"its last line has no line end. {bad_rows.HALF_WRITTEN}")
    yield from _span(begin, offset, data)


def _span(begin: int, end: int, data: bytearray) -> Iterator[sequential.Span[bytes | None]]:
    if len(data) > streams.MAX_ROW_BYTES:
        yield begin, end, None
    elif data and not data.isspace():
        yield begin, end, _ESCAPED_FROM.sub(b"\n", data)


def _row(data: bytes | None) -> Row:
    from ray_summ.text.markup.mail import mime

    if data is None:
        return {"error": streams.TOO_LONG}
    row: Row = {}
    try:
        message = mime.parse(
            data.removeprefix(b"\xef\xbb\xbf").lstrip().decode("ascii", "surrogateescape")
        )
        if not message.keys():
            return {"error": _NO_MAIL}
        row = {name: message.header(name.replace("_", "-")) for name in _SCHEMA.names[2:]}
        row["date"] = _time(row["date"])
        row["text"] = "".join(run.text for run in mime.shown(message)).rstrip()
    except UnreadableText as error:
        row["error"] = str(error)
    return row


def _time(date: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        time = parsedate_to_datetime(date or "")
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    return None
