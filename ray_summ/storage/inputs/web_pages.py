"""An HTML file is one row: its markup, decoded as a browser would decode it."""

from collections.abc import Iterator, Sequence

from ray_summ.storage.inputs import bad_rows, streams
from ray_summ.storage.inputs.files import Batch, Piece
from ray_summ.storage.inputs.plain_text import columns, one_row, split

__all__ = ["columns", "read", "split"]


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    from turbohtml.detect import detect

    data = streams.whole(piece.file)
    text = data.decode(detect(data).codec or "utf-8", "replace").removeprefix("\ufeff")
    bad_rows.check_ending(piece.file, text)
    yield one_row(piece.file, text.replace("\r\n", "\n").replace("\r", "\n").rstrip())
