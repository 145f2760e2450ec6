"""The cues of SRT, WebVTT and YouTube's SBV, as lines of plain text.

webvtt-py and its peers are not used because they do not say where in the file a cue's text lies.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from ray_summ.text.markup.rewriting import part
from ray_summ.text.markup.runs import Run, Span, Traced, edited

_TIME = r"(?:\d{1,3}:)?\d\d?:\d\d(?:[.,:]\d{1,3})?"
_SBV_TIME = r"\d\d?:\d\d:\d\d\.\d{2,3}"
TIMING = rf"[ \t]*(?:{_TIME} *--> *{_TIME}|{_SBV_TIME},{_SBV_TIME})"
_TIMING = re.compile(TIMING)
_LINE = re.compile(r"\ufeff?([^\r\n]*)(?:\r{0,3}\n|\r|\Z)")
_NO_CUE = re.compile(r"WEBVTT\b|NOTE(?:\s|$)|(?:STYLE|REGION)\s*$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]([^<>]{1,200})>")
_MARKUP = re.compile(
    r"<(rt|s)>[^<>]*</\1>"  # A reading aid above a character, or struck-out words.
    r"|(?P<break><br ?/?>|\\N)|(?P<entity>&#?\w{1,8};)|(?P<space>\\h)"
    r"|</?[a-z]+(?:[. ][^<>]{0,200})?>|<[\d:.]+>|\{(?:\\|[yc]:)[^{}]{0,200}\}|\{/?[biu]\}",
    re.IGNORECASE,
)
# A change of speaker may come within a line.
_SAID = re.compile(r"\S(?:(?!>>|(?<=[.!?]) +-(?= ?[A-Z]))[^\r\n]|(?<=>)>)*")
_MOST_REPEATED = 4
"""Lines that a rolling caption keeps on the screen."""


class Line(NamedTuple):
    text: Traced
    voice: Traced | None
    """The name in its <v> tag."""


def cues(source: str) -> list[list[Line]]:
    """A caption that rolls repeats the lines above it, which are given only once."""
    found: list[list[Line]] = []
    before: list[Line] = []
    for start, end in _payloads(source):
        if cue := list(_lines(source, start, end)):
            found.append(_new_lines(cue, before))
            before = cue
    return [cue for cue in found if cue]


def _payloads(source: str) -> Iterator[Span]:
    """The paragraphs that are no header, comment, style, or id and times of a cue."""
    lines = list(_LINE.finditer(source))
    timed = [bool(_TIMING.match(line[1])) for line in lines]
    is_vtt = source.lstrip("\ufeff \r\n").startswith("WEBVTT")
    start, skipping, after_blank, after_timing = None, False, True, False
    for line, is_timing, above_timing in zip(lines, timed, [*timed[1:], False], strict=True):
        text = line[1].strip()
        skipping |= is_vtt and after_blank and bool(_NO_CUE.match(text))
        skipping &= bool(text) and not is_timing
        is_id = above_timing and ((after_blank and is_vtt) or text.isdecimal())
        if text and not (skipping or is_timing or is_id):
            start = line.start(1) if start is None else start
        elif start is not None:
            yield start, line.start()
            start = None
        # YouTube opens a cue's text with a line of one space.
        after_blank, after_timing = not text and not (after_timing and line[1]), is_timing


def _lines(source: str, start: int, end: int) -> Iterator[Line]:
    voices = list(_VOICE.finditer(source, start, end))
    starts = [start, *(voice.end() for voice in voices)]
    ends = [*(voice.start() for voice in voices), end]
    names = [None, *(_plain(source, *voice.span(1)) for voice in voices)]
    for name, first, last in zip(names, starts, ends, strict=True):
        said = _plain(source, first, last)
        for line in _SAID.finditer(said.text):
            yield Line(part(said, line.start(), line.start() + len(line[0].rstrip())), name)


def _plain(source: str, start: int, end: int) -> Traced:
    return Traced(edited(source, map(_edit, _MARKUP.finditer(source, start, end)), start, end))


def _edit(markup: re.Match[str]) -> Run:
    if markup.lastgroup == "entity":
        return Run(unescape(markup[0]).strip("\u200e\u200f").replace("\xa0", " "), *markup.span())
    return Run({"break": "\n", "space": " "}.get(markup.lastgroup or "", ""), *markup.span())


def _new_lines(cue: list[Line], before: list[Line]) -> list[Line]:
    now, old = [
        [(line.voice and line.voice.text, line.text.text) for line in lines]
        for lines in (cue, before)
    ]
    for count in range(min(len(now), len(old), _MOST_REPEATED), 0, -1):
        (voice, text), (old_voice, old_text) = now[count - 1], old[-1]
        if now[: count - 1] != old[-count:-1] or voice != old_voice:
            continue
        if text == old_text:
            return cue[count:]
        # Live captions grow by a word at a time.
        if text.startswith(old_text + " "):
            grown = cue[count - 1]
            rest = part(grown.text, len(old_text) + 1, len(text))
            return [Line(rest, grown.voice), *cue[count:]]
    return cue
