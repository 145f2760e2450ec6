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
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, NamedTuple

_MAX_BYTES = 1 << 30
_PAGE_SECONDS = 10
"""Of CPU time. A page of text takes a hundredth of a second, and a detailed map a few seconds."""
_MAX_CHARACTERS = 20_000_000
_MAX_CHARACTERS_A_BYTE = 200
HYPHEN = "\x02"
"""PDFium's mark for a hyphen at a line's end, which it follows with no line break."""
_RIGHT_TO_LEFT = "\u05b0-\u05f2\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdfb\ufe70-\ufefc"
# Each digit is a word of its own, as it may be raised.
_WORDS = re.compile(
    rf"(\s*)([0-9]|([{_RIGHT_TO_LEFT}]+)|[^\s0-9{_RIGHT_TO_LEFT}{HYPHEN}]+{HYPHEN}?|{HYPHEN})"
)
_NO_LETTER = dict.fromkeys([0, 1, *range(3, 9), *range(14, 28), 0xFFFE], "\ufffd")

STRUCK = "\x03"
"""Stands for a character that is struck out, and keeps its room in the line."""
_MOST_RULE_POINTS = 3
_STRIKE_EMS = (0.15, 0.5)
"""How far above the baseline a rule strikes words out."""


class Word(NamedTuple):
    text: str
    is_spaced: bool
    """Whether a space comes before it."""
    left: float
    right: float
    y: float
    size: float
    start: int
    """Among the page's characters."""


def page_words(page: Any) -> tuple[float, float, list[tuple]]:
    """The page's top and bottom, and its words, turned so that the text is level and y runs down.

    Text at another angle, such as a stamp in the margin or a watermark, is left out.
    """
    with closing(page), closing(page.get_textpage()) as text_page:
        by_angle = defaultdict(list)
        for angle, word in _placed(text_page):
            by_angle[angle].append(word)
        usual = max(by_angle, key=lambda a: sum(len(word.text) for word in by_angle[a]), default=0)
        words = by_angle[usual] if usual else _struck_out(by_angle[0], page, text_page)
        left, bottom, right, top = page.get_bbox()
    edges = [_turned(x, y, usual)[1] for x, y in ((left, top), (right, bottom))]
    return min(edges), max(edges), list(map(tuple, words))


def _placed(text_page: Any) -> Iterator[tuple[int, Word]]:
    """Each word after its angle, in the order that they are drawn."""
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
        # PDFium gives some Arabic words from their left end.
        letters = word[2][::-1] if word[3] and start < min(ends[1:]) else word[2]
        yield angle, Word(letters, bool(word[1]), min(ends), max(ends), baseline, size or 1, first)


def _struck_out(words: list[Word], page: Any, text_page: Any) -> list[Word]:
    """A rule that strikes words out ends where they do, unlike one of a chart or of ruled paper."""
    at_height = defaultdict(list)
    for at, word in enumerate(words):
        low, high = (round(word.y - ems * min(word.size, 100)) for ems in _STRIKE_EMS)
        for y in range(high, low + 1):
            at_height[y].append(at)
    for left, right, y in _rules(page):
        crossed = [at for at in at_height[y] if words[at].left < right and words[at].right > left]
        if not crossed:
            continue
        first, last = words[crossed[0]], words[crossed[-1]]
        if first.left - first.size < left and right < last.right + last.size:
            for at in crossed:
                words[at] = _struck(words[at], left, right, text_page)
    return words


def _struck(word: Word, left: float, right: float, text_page: Any) -> Word:
    """Letter by letter, as a tracked change puts the new word right beside the old."""
    boxes = (text_page.get_charbox(word.start + at) for at in range(len(word.text)))
    pairs = zip(word.text, boxes, strict=True)
    text = "".join(STRUCK if left < (box[0] + box[2]) / 2 < right else c for c, box in pairs)
    return word._replace(text=text)


def _rules(page: Any) -> Iterator[tuple[float, float, int]]:
    """The left, right and y of each thin level line."""
    from pypdfium2 import raw

    bounds = [ctypes.c_float() for _ in range(4)]
    for at in range(raw.FPDFPage_CountObjects(page.raw)):
        drawn = raw.FPDFPage_GetObject(page.raw, at)
        is_path = raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_PATH
        if is_path and raw.FPDFPageObj_GetBounds(drawn, *bounds):
            left, bottom, right, top = (bound.value for bound in bounds)
            if top - bottom < _MOST_RULE_POINTS < right - left:
                yield left, right, round(-(top + bottom) / 2)


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    if not angle:
        return x, -y
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


def _replies(data: bytes) -> Iterator[Any]:
    """Each page, and then what went wrong, or ""."""
    try:
        import pypdfium2 as pdfium
    except ImportError:  # The driver has it, or the job would not have started.
        yield "this machine needs pypdfium2: pip install '.[documents]'"
        return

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
    """Each reply goes with the CPU seconds that it took."""
    for limit, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, _MAX_BYTES)):
        with suppress(ValueError, OSError):  # It is lower already, or this is macOS.
            resource.setrlimit(limit, (most, most))
    used = 0.0
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        # The timer counts CPU time alone, and its signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, _PAGE_SECONDS)
        for reply in _replies(pickle.load(sys.stdin.buffer)):
            before, used = used, time.process_time()
            sys.stdout.buffer.write(pickle.dumps((reply, used - before)))
            sys.stdout.buffer.flush()
            signal.setitimer(signal.ITIMER_PROF, _PAGE_SECONDS)


if __name__ == "__main__":
    _serve()
