"""Words under their speaker's label, for chats, mail threads and subtitles."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.rewriting import replaced
from ray_summ.text.markup.runs import Run, Traced

UNKNOWN = "Unknown"
"""The label of a speaker with no name. With none, the words would pass for the last speaker's."""

_NOT_IN_LABEL = re.compile(r"[:：\s]{2,}|[:：]|[^\S ]")
# A line such as "Bob: I quit" inside Ann's turn gets her label too, or it would read as Bob's turn.
_TURN_BREAK = re.compile(r"\n[^\S\n]*(?:\n\s*|(?=(?:[^\s:]{1,30} ){0,2}[^\s:]{1,30}: ))")


def spoken_by(name: Sequence[Run], blocks: Iterable[Block]) -> list[Block]:
    """Each paragraph of prose becomes a turn."""
    label = [*_label(Traced(name)), Run.added(": ")]
    turns = []
    for block in blocks:
        if not block.kind.is_prose:
            turns.append(block)
            continue
        for runs in _paragraphs(Traced(block.runs)):
            if block.kind == Kind.QUOTATION:
                runs = [Run.added("“"), *runs, Run.added("”")]
            turns.append(Block(Kind.TURN, [*label, *runs]))
    return turns


def _label(name: Traced) -> list[Run]:
    if not name.text.strip():
        return [Run.added(UNKNOWN)]
    return replaced(name, _NOT_IN_LABEL, " ").runs


def _paragraphs(traced: Traced) -> Iterator[list[Run]]:
    edges = [edge for found in _TURN_BREAK.finditer(traced.text) for edge in found.span()]
    for start, end in zip([0, *edges[1::2]], [*edges[::2], len(traced.text)], strict=True):
        text = traced.text[start:end]
        if text.strip():
            yield list(traced.between(end - len(text.lstrip()), start + len(text.rstrip())))
