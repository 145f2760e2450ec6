"""Where a text node lies in the source. The parser tells that only of tags."""

import re

from turbohtml import tokenize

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
        self.tag_end = self.text_end = 0
        """Of the last piece that was found."""
        self.allowance = 4 * len(tree.markup)
        """How much more may be passed over in vain, which keeps the time linear."""

    def find(self, piece: Piece) -> list[Run]:
        """As the source spells it; nothing if it cannot be found, as in an `<xmp>`."""
        tag_end = _end_of_tag_before(piece)
        if tag_end not in (None, self.tag_end):
            self.tag_end = self.text_end = tag_end or 0
        start = self.text_end
        end = start + len(piece.text)
        if self.markup.startswith(piece.text, start) and "&" not in piece.text:
            runs = [Run.copy(self.source, start, end)]
        else:
            runs = self._search("".join(piece.text.split()), start)
        self.text_end = runs[-1].end if runs else start
        return runs

    def _search(self, wanted: str, start: int) -> list[Run]:
        """The parser joins the texts around a stray tag, and moves some out of tables."""
        runs, found = [], 0
        while self.allowance > 0 and (token := _TEXT_OR_MARKUP.match(self.markup, start)):
            own = "".join(_as_parsed(token["text"] or "").split())
            if token["text"] and wanted.startswith(own, found):
                runs.append(Run.copy(self.source, *token.span()))
                found += len(own)
            if found == len(wanted):
                return runs
            self.allowance -= len(token[0])
            start = token.end()
        return []


def _end_of_tag_before(piece: Piece) -> int | None:
    """None for an element that the parser supplied."""
    if not (location := piece.after.source_location):
        return None
    return ((piece.after_end and location.end_tag) or location.start_tag).end_offset


def _as_parsed(text: str) -> str:
    return "".join([token.data or "" for token in tokenize(text)]) if "&" in text else text
