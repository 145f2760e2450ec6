"""Edits to text that has been edited before, which keep its way back to the source."""

import re
from collections.abc import Iterable

from ray_summ.text.markup.blocks import Block
from ray_summ.text.markup.runs import Run, Traced, edited


def replaced(traced: Traced, pattern: re.Pattern[str], text: str) -> Traced:
    edits = [Run(text, *found.span()) for found in pattern.finditer(traced.text)]
    return Traced(traced.to_source(edited(traced.text, edits))) if edits else traced


def part(traced: Traced, start: int, end: int | None = None) -> Traced:
    return Traced(traced.between(start, len(traced.text) if end is None else end))


def in_source(traced: Traced, blocks: Iterable[Block]) -> list[Block]:
    """Blocks that were read from `traced.text`, made to point into its source."""
    return [Block(kind, traced.to_source(runs)) for kind, runs in blocks]
