"""The plain text that a method reads, laid out from a document's blocks."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.runs import Run, Span, Traced

_MARKED = re.compile(r'["“„«「](?:.*["”“»」]\Z|[^"”“»」]*+)', re.DOTALL)


@dataclass(frozen=True)
class Prose:
    text: str
    blocks: tuple[tuple[int, Kind], ...] = ()
    """Where each block starts in `text`. Plain text has none."""
    source: str = ""
    traced: Traced | None = None
    """None if `text` is the source itself."""

    @classmethod
    def of(cls, source: str, blocks: Iterable[Block]) -> "Prose":
        """The blocks of prose, with a blank line between them, or a line break between turns."""
        runs: list[Run] = []
        starts: list[tuple[int, Kind]] = []
        length = 0
        for kind, own in blocks:
            if not kind.is_prose or not (own := _stripped(own)):
                continue
            if starts:
                runs.append(Run.added("\n" if kind == starts[-1][1] == Kind.TURN else "\n\n"))
                length += len(runs[-1].text)
            if kind == Kind.QUOTATION and not _is_marked(Block(kind, own).text):
                own = [Run.added("“"), *own, Run.added("”")]
            starts.append((length, kind))
            runs += own
            length += sum([len(run.text) for run in own])
        traced = Traced(runs)
        return cls(traced.text, tuple(starts), source, traced)

    def source_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Where spans of `text` lie in the source. One with markup inside becomes several."""
        if self.traced is None:
            return tuple(spans)
        return tuple(found for span in spans for found in self._joined(self.traced.between(*span)))

    def _joined(self, runs: Iterable[Run]) -> list[Span]:
        spans: list[Span] = []
        for text, start, end in runs:
            if start == end or text.isspace():
                continue
            if len(text) == end - start:
                start, end = end - len(text.lstrip()), start + len(text.rstrip())
            if spans and spans[-1][0] <= start and not self.source[spans[-1][1] : start].strip():
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans


def _is_marked(quotation: str) -> bool:
    """Whether most of it has quotation marks of its own, and not just its first words."""
    marked = _MARKED.match(quotation)
    return bool(marked and 2 * marked.end() > len(quotation))


def _stripped(runs: Sequence[Run]) -> Sequence[Run]:
    if runs and runs[0].text[:1].strip() and runs[-1].text[-1:].strip():
        return runs
    traced = Traced(runs)
    start, end = len(traced.text) - len(traced.text.lstrip()), len(traced.text.rstrip())
    return traced.runs if end - start == len(traced.text) else list(traced.between(start, end))
