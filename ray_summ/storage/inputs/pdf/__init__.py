"""A PDF is one row: its paragraphs as plain text, found by where the words lie on the pages."""

from collections.abc import Iterator, Sequence

from ray_summ.storage.inputs import streams
from ray_summ.storage.inputs.bad_rows import HALF_WRITTEN
from ray_summ.storage.inputs.files import Batch, Piece
from ray_summ.storage.inputs.pdf import margins, paragraphs, process
from ray_summ.storage.inputs.pdf.lines import page_of
from ray_summ.storage.inputs.plain_text import columns, one_row, split

__all__ = ["columns", "read", "split"]

_TAIL_BYTES = 1024
"""The standard's readers look this far back for the end mark."""
_MOST_UNMAPPED = 0.2
_ENCRYPTED = "the PDF is encrypted: save a copy that opens with no password"
_SCANNED = "the PDF has no text, only pictures, as a scan does: it needs OCR first"
_UNMAPPED = "the PDF's fonts do not say which letters they draw: it needs OCR first"


def read(piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
    """A whole PDF that has no text to give is a failed row. A damaged one is an unreadable file."""
    file = piece.file
    data = streams.whole(file)
    if b"%PDF-" not in data[:_TAIL_BYTES]:
        raise file.corrupt("this is no PDF.")
    # PDFium would repair a file that is cut off, and give some of its pages.
    if b"%%EOF" not in data.rstrip(b"\0 \r\n")[-_TAIL_BYTES:]:
        raise file.corrupt(f"the PDF has no end mark. {HALF_WRITTEN}")
    try:
        pages = [page_of(*page) for page in process.pages(data)]
    except process.EncryptedError:
        yield one_row(file, None, _ENCRYPTED)
    except process.BrokenError as error:
        raise file.corrupt(f"cannot be read as a PDF ({error}).") from None
    else:
        text = "\n\n".join(paragraphs.of(margins.bodies(pages)))
        problem = _problem(text)
        yield one_row(file, None if problem else text, problem)


def _problem(text: str) -> str | None:
    if not text:
        return _SCANNED
    return _UNMAPPED if text.count("\ufffd") > _MOST_UNMAPPED * len(text) else None
