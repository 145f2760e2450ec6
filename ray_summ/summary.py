"""What a method returns, and how pieces of the source become its text."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ray_summ.text.documents import Span

_LINE_BREAK = re.compile(r"[^\S\n]*[\n\r\v\f\x85\u2028\u2029]\s*")


@dataclass(frozen=True)
class Summary:
    text: str
    """One sentence a line. Empty if there is an error."""
    source_spans: tuple[Span, ...]
    """The characters of the source that each part came from, in the summary's order."""
    method: str
    """The method that wrote it, which is not the one asked for if that could not read the text."""
    error: str | None = None
    confidence: float | None = None
    """From 0 to 1, for ranking summaries: it is no probability of being right.

    1 for a text that is returned whole. None with an error, or if the method makes no estimate.
    """


@dataclass(frozen=True)
class Explanation:
    """What a neural method saw in one text."""

    words: Sequence[Span]
    scores: Sequence[float]
    """The selector's probability for each of `words`."""
    sources: Sequence[Span]
    """What the decoder could attend to."""
    steps: Sequence[str]
    """What it wrote at each step."""
    attention: Sequence[Sequence[float]]
    """(steps, sources)"""


class Unfinished(list[Span]):
    """The spans of a sentence's first words. Its line ends on an ellipsis."""


def assemble(source: str, sentences: Iterable[Sequence[Span]], method: str) -> Summary:
    """A summary from sentences, each given as the spans of the source that it keeps, in order.

    Consecutive sentences of one speaker's turn share a label, which is written only once.
    """
    kept, lines, label = [], [], None
    for spans in sentences:
        kept.append(spans[1:] if spans[0][0] == label else spans)
        lines.append(join_spans(source, kept[-1]) + "…" * isinstance(spans, Unfinished))
        label = spans[0][0]
    return Summary("\n".join(lines), tuple(span for spans in kept for span in spans), method)


def assemble_all(
    sources: Sequence[str], chosen: Sequence[Iterable[Sequence[Span]]], method: str
) -> list[Summary]:
    return [assemble(text, lines, method) for text, lines in zip(sources, chosen, strict=True)]


def lines_of(text: str) -> list[str]:
    """The lines that are not blank."""
    return [line for line in text.splitlines() if line.strip()]


def first_lines(summary: Summary, source: str, count: int | None) -> Summary:
    """The summary without any lines after the first `count`, and without their spans."""
    if count is None or len(lines := lines_of(summary.text)) <= count:
        return summary
    text = "\n".join(lines[:count])
    spans = _spans_before(summary, source, len(_folded(text)))
    if spans == summary.source_spans and len(spans) == len(lines):
        spans = spans[:count]  # Lines in the method's own words, with one span each.
    return replace(summary, text=text, source_spans=spans)


def _spans_before(summary: Summary, source: str, cut: int) -> tuple[Span, ...]:
    """A span does not say which line it is in, so its characters are looked for in the summary."""
    written, place, spans = _folded(summary.text), 0, summary.source_spans
    for index, (start, end) in enumerate(spans):
        quoted = _folded(source[start:end])
        found = written.find(quoted, place)
        if max(found, place) >= cut:
            return spans[:index]
        if found >= 0 and (place := found + len(quoted)) > cut:
            return (*spans[:index], _shortened(source, (start, end), cut - found))
    return spans


def _shortened(source: str, span: Span, length: int) -> Span:
    start, end = span
    return start, bisect_left(
        range(end), length, start, key=lambda to: len(_folded(source[start:to]))
    )


def _folded(text: str) -> str:
    """Without spacing and case, which a summary may change."""
    return "".join(text.split()).casefold()


def join_spans(source: str, spans: Sequence[Span]) -> str:
    """One line in the source's spacing: each part brings the space that stood before it."""
    parts = [source[slice(*spans[0])]]
    for start, end in spans[1:]:
        parts.append(" " * source[start - 1].isspace() + source[start:end])
    return tidy_line("".join(parts), source)


def tidy_line(line: str, source: str) -> str:
    """Removes a sentence's line breaks, and gives it a capital."""
    if not line.isprintable():
        line = _LINE_BREAK.sub(" ", line)
    # A sentence that lost its opening words starts with a capital, unless the source has none
    # or the word has one of its own, as "iPhone" does.
    if line[0].islower() and line.split(maxsplit=1)[0].islower() and not source.islower():
        return line[0].upper() + line[1:]
    return line
