"""The program that `process` runs: PDFs in, and each page's words and their places out.

It imports nothing of ray_summ, so that it starts at once and is small.
"""

import ctypes
import math
import pickle
import re
import resource
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

_MAX_BYTES = 1 << 30
_PAGE_SECONDS = 10
"""Of CPU time. A page of text takes a hundredth of a second, and a detailed map a few seconds."""
_MAX_CHARACTERS = 20_000_000
_MAX_CHARACTERS_A_BYTE = 200
_HYPHEN = "\x02"
"""PDFium's mark for a hyphen at a line's end, which it follows with no line break."""
# Each digit is a word of its own, as it may be raised.
_WORDS = re.compile(rf"(\s*)([0-9]|[^\s0-9{_HYPHEN}]+{_HYPHEN}?|{_HYPHEN})")
_NO_LETTER = dict.fromkeys([0, 1, *range(3, 9), *range(14, 28), 0xFFFE], "\ufffd")

Word = tuple[str, bool, float, float, float, float]
"""Its text, whether a space precedes it, its left, right and baseline, and its font's size."""


def page_words(page: Any) -> tuple[float, float, list[Word]]:
    """The page's top and bottom, and its words, turned so that the text is level and y runs down.

    Text at another angle, such as a stamp in the margin or a watermark, is left out.
    """
    with closing(page), closing(page.get_textpage()) as text_page:
        placed = list(_placed(text_page))
        left, bottom, right, top = page.get_bbox()
    lengths: Counter[int] = Counter()
    for angle, word in placed:
        lengths[angle] += len(word[0])
    usual = max(lengths, key=lengths.__getitem__, default=0)
    edges = [_turned(x, y, usual)[1] for x, y in ((left, top), (right, bottom))]
    return min(edges), max(edges), [word for angle, word in placed if angle == usual]


def _placed(text_page: Any) -> Iterator[tuple[int, Word]]:
    """Each word after its angle, in the order that they are drawn, which is that of reading."""
    from pypdfium2 import raw

    handle, matrix, box = text_page.raw, raw.FS_MATRIX(), raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    codes = [raw.FPDFText_GetUnicode(handle, at) for at in range(text_page.count_chars())]
    text = "".join([chr(min(code, sys.maxunicode)) for code in codes]).translate(_NO_LETTER)
    for word in _WORDS.finditer(text.rstrip()):
        first, last = word.start(2), word.end() - 1
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetLooseCharBox(handle, last, box)
        angle = 10 * round(math.degrees(math.atan2(matrix.b, matrix.a)) / 10) % 360
        size = abs(raw.FPDFText_GetFontSize(handle, first)) * math.hypot(matrix.c, matrix.d)
        start, baseline = _turned(x.value, y.value, angle)
        ends = start, _turned(box.left, box.top, angle)[0], _turned(box.right, box.bottom, angle)[0]
        yield angle, (word[2], bool(word[1]), min(ends), max(ends), baseline, size or 1.0)


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    if not angle:
        return x, -y
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


def _replies(data: bytes) -> Iterator[Any]:
    """Each page, and then what went wrong, or ""."""
    import pypdfium2 as pdfium

    characters = 0
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            for page in document:
                yield (found := page_words(page))
                characters += sum(len(word[0]) for word in found[2])
                if characters > min(_MAX_CHARACTERS, _MAX_CHARACTERS_A_BYTE * len(data)):
                    yield "it holds too much text, as a decompression bomb does"
                    return
    except pdfium.PdfiumError as error:
        locked = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        yield "encrypted" if error.err_code in locked else str(error).rstrip(".")
    else:
        yield ""


def _serve() -> None:
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, _MAX_BYTES)):
        with suppress(ValueError, OSError):  # It is lower already, or this is macOS.
            resource.setrlimit(limit, (most, most))
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        # The timer counts CPU time alone, and its signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, _PAGE_SECONDS)
        for reply in _replies(pickle.load(sys.stdin.buffer)):
            sys.stdout.buffer.write(pickle.dumps(reply))
            sys.stdout.buffer.flush()
            signal.setitimer(signal.ITIMER_PROF, _PAGE_SECONDS)


if __name__ == "__main__":
    _serve()
