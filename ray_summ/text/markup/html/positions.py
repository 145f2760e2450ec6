"""Where a text node lies in the source. The parser tells that only of tags."""

import re
from collections.abc import Iterator
from html import unescape

from ray_summ.text.markup.blocks import UnreadableText
from ray_summ.text.markup.html.layout import Piece
from ray_summ.text.markup.html.tree import Tree
from ray_summ.text.markup.runs import Run

_TEXT_OR_MARKUP = re.compile(
    r"""(?P<text>(?:[^<]++|<(?![a-z/!?]))++)
    | <!--(?:-?>|.*?(?:--!?>|\Z))
    | <(?P<raw>script|style|title|textarea)[\s>].*?(?=</(?P=raw)|\Z)
    | <(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+>?""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


class Finder:
    """Finds the pieces of one tree, in order."""

    def __init__(self, tree: Tree) -> None:
        self.source, self.markup = tree.source, tree.markup
        self.last = (0, 0)
        """The tag that the last piece came after, and where that piece ended."""
        self.allowance = 4 * len(tree.markup)
        """How much more may be passed over in vain, which keeps the time linear."""

    def find(self, piece: Piece) -> list[Run]:
        """As the source spells it. A stray tag in a text, which the parser ignores, splits it."""
        tag_end = self._tag_end(piece)
        start = self.last[1] if tag_end in (None, self.last[0]) else tag_end or 0
        if self.markup.startswith(piece.text, start) and "&" not in piece.text:
            runs = [Run.copy(self.source, start, start + len(piece.text))]
        else:
            runs = list(self._search(piece.text, start))
        self.last = (tag_end or 0, runs[-1].end or start)
        return runs

    def _tag_end(self, piece: Piece) -> int | None:
        """None for an element that the parser supplied."""
        if not (location := piece.after.source_location):
            return None
        return ((piece.after_end and location.end_tag) or location.start_tag).end_offset

    def _search(self, text: str, start: int) -> Iterator[Run]:
        wanted, found = "".join(text.split()), 0
        for token in _TEXT_OR_MARKUP.finditer(self.markup, start):
            own = "".join(unescape(token["text"] or "").split())
            if token["text"] and wanted.startswith(own, found):
                yield Run.copy(self.source, *token.span())
                found += len(own)
            else:
                self.allowance -= len(token[0])
            if found == len(wanted):
                return
            if self.allowance < 0:
                break
        raise UnreadableText("the HTML's tags are too tangled to tell where its text lies")
