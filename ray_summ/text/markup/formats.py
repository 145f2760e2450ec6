"""From a document in any format to its prose: the one step that comes before every method."""

import re
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Literal

from ray_summ.text.markup import chats, code, html, mail, markdown, rst, subtitles
from ray_summ.text.markup.blocks import Block, Kind, UnreadableText, prose_of
from ray_summ.text.markup.mending import mend, needs_mending
from ray_summ.text.markup.prose import Prose
from ray_summ.text.markup.runs import Run, Span, Traced

TextFormat = Literal["auto", "plain", "html", "markdown", "email", "subtitles"]

NO_PROSE = "the text has no prose: it is data, code, a log or markup alone"
_LETTER = re.compile(r"[^\W\d_]")

# `auto` takes the first that matches. A mail may hold HTML, and Markdown may too.
_READERS: dict[str, ModuleType] = {
    "chat": chats,
    "subtitles": subtitles,
    "email": mail,
    "html": html,
    "rst": rst,
    "markdown": markdown,
}


class Joined(str):
    """Several documents in one string. Each is read on its own, as they may differ in format."""

    members: Sequence[Span]

    def __new__(cls, text: str, members: Sequence[Span] = ()) -> "Joined":
        joined = super().__new__(cls, text)
        joined.members = members
        return joined


def read_prose(source: str, text_format: TextFormat = "auto") -> Prose:
    """Raises `UnreadableText` if it has none."""
    blocks = read_blocks(source, text_format)
    prose = Prose(source) if blocks is None else Prose.of(source, blocks)
    if not prose.text or (text_format != "plain" and not _LETTER.search(prose.text)):
        raise UnreadableText(NO_PROSE)
    return prose


def prose_if_any(source: object, text_format: TextFormat = "auto") -> Prose | None:
    """None if this is no text, or has no prose."""
    try:
        return read_prose(source, text_format) if isinstance(source, str) else None
    except UnreadableText:
        return None


def plain_text(source: object, text_format: TextFormat = "auto") -> str | None:
    """The prose alone, for a baseline. None if this is no text, or has none."""
    prose = prose_if_any(source, text_format)
    return prose.text if prose else None


def read_blocks(source: str, text_format: TextFormat = "auto") -> list[Block] | None:
    """None for plain prose that needs no mending."""
    if isinstance(source, Joined):
        return _of_members(source, text_format)
    plain = [_whole(source)]
    detects = text_format == "auto" or isinstance(source, chats.Transcript)
    reader = _detect(source) if detects else _READERS.get(text_format)
    blocks = reader.blocks(source) if reader else plain
    if text_format != "plain":
        blocks = code.set_apart(blocks, technical=reader in (markdown, rst))
    # One look at all the blocks is far quicker than one at each, and most need no mending.
    if len(blocks) == 1 or needs_mending(prose_of(blocks)):
        blocks = list(map(_mended, blocks))
    return None if blocks == plain else blocks


def _detect(source: str) -> ModuleType | None:
    return next((reader for reader in _READERS.values() if reader.matches(source)), None)


def _whole(source: str) -> Block:
    return Block(Kind.PARAGRAPH, [Run(source, 0, len(source))])


def _mended(block: Block) -> Block:
    if block.kind.is_prose and (mended := mend(block.text)):
        return Block(block.kind, Traced(block.runs).to_source(mended))
    return block


def _of_members(joined: Joined, text_format: TextFormat) -> list[Block] | None:
    """A member that cannot be read is left out, and the others are still summarized."""
    blocks: list[Block] = []
    changed = False
    for start, end in joined.members:
        try:
            own = read_blocks(joined[start:end], text_format)
        except UnreadableText:
            own = []
        changed |= own is not None
        blocks += _moved([_whole(joined[start:end])] if own is None else own, start)
    return blocks if changed else None


def _moved(blocks: Iterable[Block], by: int) -> list[Block]:
    return [
        Block(kind, [Run(text, start + by, end + by) for text, start, end in runs])
        for kind, runs in blocks
    ]
