"""What a method returns, and how pieces of the source become its text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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


def assemble(source: str, sentences: Iterable[Sequence[Span]], method: str) -> Summary:
    """A summary from sentences, each given as the spans of the source that it keeps, in order.

    Consecutive sentences of one speaker's turn share a label, which is written only once.
    """
    kept, label = [], None
    for spans in sentences:
        kept.append(spans[1:] if spans[0][0] == label else spans)
        label = spans[0][0]
    text = "\n".join(join_spans(source, spans) for spans in kept)
    return Summary(text, tuple(span for spans in kept for span in spans), method)


def assemble_all(
    sources: Sequence[str], chosen: Sequence[Iterable[Sequence[Span]]], method: str
) -> list[Summary]:
    return [assemble(text, lines, method) for text, lines in zip(sources, chosen, strict=True)]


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
