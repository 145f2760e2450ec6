"""From a tree to its paragraphs: the stretches of text that a browser sets on their own lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from turbohtml import Element, Text

from ray_summ.text.markup.blocks import UNCHECKED, Kind, UnreadableText
from ray_summ.text.markup.html.tree import Tree

MAX_DEPTH = 500
"""Browsers stop nesting at 512, and so does the parser."""

_KINDS = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6", "summary", "dt"], Kind.HEADING),
    "li": Kind.LIST_ITEM,
    "blockquote": Kind.QUOTATION,
    "pre": Kind.CODE,
}
_BLOCK = (
    "address article aside caption center dd details dialog div dl fieldset figcaption figure "
    "footer form header hgroup hr legend main menu nav ol p section table tbody td tfoot th thead "
    "tr ul"
)
BLOCK_TAGS = frozenset([*_KINDS, *_BLOCK.split()])
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»」)\s]*$")
_QUOTE_CLASS = re.compile(r"(?<![a-z])(?:block)?quote(?!\S)")


class Mark(Enum):
    LINE_BREAK = auto()
    RAISE = auto()
    LOWER = auto()


_Signs = tuple[Mark | str, Mark | str]
"""What is written before and after an element's text."""

_TAG_SIGNS: dict[str, _Signs] = {
    "br": (Mark.LINE_BREAK, ""),
    "img": (" ", ""),
    "sup": (Mark.RAISE, Mark.LOWER),
    "q": ("“", "”"),
    "msqrt": ("√(", ")"),
}
# Without these, the digits of a power or a fraction would read as one number. The last match wins.
_FORMULA_SIGNS: dict[str, _Signs] = {
    ":is(msup, msubsup) > :last-child": (Mark.RAISE, Mark.LOWER),
    "mfrac > :last-child": ("/", ""),
    "mfrac > mrow": ("(", ")"),
    "mfrac > mrow:last-child": ("/(", ")"),
}


class Piece(NamedTuple):
    """A text node, and the last tag before it."""

    text: str
    after: Element
    after_end: bool
    linked: bool


@dataclass(slots=True, eq=False)
class Box:
    """An element that starts a new line."""

    element: Element
    kind: Kind
    first: int = 0
    last: int = 0
    """It holds `paragraphs[first:last]`."""
    parts: list["Box"] = field(default_factory=list)
    """The boxes in it that have text."""


@dataclass(slots=True)
class Paragraph:
    box: Box
    parts: list[Piece | Mark | str] = field(default_factory=list)
    """A string is a blank, or a sign that a tag stands for."""
    length: int = 0
    linked: int = 0
    """How much of its length lies in links."""


Skip = Callable[[Element], object]


def is_sentence(text: str) -> bool:
    """As opposed to a label or a figure. Some scripts have no stop, so length counts too."""
    return len(text) > 100 or (_length(text) > 15 and bool(_SENTENCE_END.search(text)))


class Layout:
    """The paragraphs of a tree, less those in elements that `skip` is true of."""

    def __init__(self, tree: Tree, skip: Skip = lambda _: False) -> None:
        self.paragraphs: list[Paragraph] = []
        self.root = Box(tree.body, Kind.PARAGRAPH)
        self._unseen, self._skip = tree.unseen, skip
        self._open: Paragraph | None = None
        self._signs: dict[Element, _Signs] = dict.fromkeys(
            tree.body.select("li input[type=checkbox]:not([checked])"), (UNCHECKED, "")
        )
        if tree.body.find("math"):
            for selector, signs in _FORMULA_SIGNS.items():
                self._signs |= dict.fromkeys(tree.body.select(selector), signs)
        self._walk(tree.body, self.root, linked=False, depth=0)
        self.root.last = len(self.paragraphs)

    def _walk(self, element: Element, box: Box, linked: bool, depth: int) -> None:
        """One frame for each level, so that MAX_DEPTH fits in Python's stack."""
        if depth > MAX_DEPTH:
            raise UnreadableText(f"the HTML is nested more than {MAX_DEPTH} elements deep")
        last = element
        for node in element:
            if type(node) is Text:
                if not (text := node.data).isspace():
                    self._add_text(Piece(text, last, last is not element, linked), box)
                elif self._open:
                    self._open.parts.append(text)
                continue
            if type(node) is not Element:
                continue
            last, tag = node, node.tag
            if node in self._unseen:
                continue
            if tag in BLOCK_TAGS:
                self._open = None
                if len(node) and not self._skip(node):
                    inner = Box(node, _kind(node, box.kind), len(self.paragraphs))
                    self._walk(node, inner, linked, depth + 1)
                    self._close(inner, box)
            elif signs := _TAG_SIGNS.get(tag) or self._signs.get(node):
                self._add_sign(signs[0], box)
                self._walk(node, box, linked, depth + 1)
                self._add_sign(signs[1], box)
            elif len(node) and not self._skip(node):
                self._walk(node, box, linked or (tag == "a" and _leads_away(node, box)), depth + 1)

    def _close(self, box: Box, outer: Box) -> None:
        self._open, box.last = None, len(self.paragraphs)
        if box.first < box.last:
            outer.parts.append(box)

    def _paragraph(self, box: Box) -> Paragraph:
        if not self._open:
            self._open = Paragraph(box)
            self.paragraphs.append(self._open)
        return self._open

    def _add_text(self, piece: Piece, box: Box) -> None:
        paragraph, length = self._paragraph(box), _length(piece.text)
        paragraph.parts.append(piece)
        paragraph.length += length
        paragraph.linked += length * piece.linked

    def _add_sign(self, sign: Mark | str, box: Box) -> None:
        if self._open or (isinstance(sign, str) and sign.strip()) or sign is Mark.RAISE:
            self._paragraph(box).parts.append(sign)


def _length(text: str) -> int:
    """Half way to its bytes, as a Chinese character says about as much as two letters."""
    text = " ".join(text.split()) if "  " in text or "\t" in text else text.strip()
    return len(text) if text.isascii() else (len(text) + len(text.encode(errors="replace"))) // 2


def _leads_away(link: Element, box: Box) -> bool:
    address = link.attr("href")
    return address is not None and not (box.kind == Kind.HEADING and address.startswith("#"))


def _kind(element: Element, outer: Kind) -> Kind:
    """A list in a quotation is quoted, and anything in code is code."""
    tag = element.tag
    if (tag == "table" and _has_column_headings(element)) or (tag == "tr" and _is_data(element)):
        return Kind.TABLE
    if tag == "div" and _QUOTE_CLASS.search(element.attr("class") or ""):
        tag = "blockquote"
    own = _KINDS.get(tag, outer)
    return own if outer < Kind.QUOTATION else max(outer, own)


def _has_column_headings(table: Element) -> bool:
    """Mail is laid out in `<th>` too, but then tables nest or say what they are for."""
    first = table.find("tr")
    if not first or table.attr("role") == "presentation" or table.find("table"):
        return False
    return [cell.tag for cell in first if type(cell) is Element][-2:] == ["th", "th"]


def _is_data(row: Element) -> bool:
    """Figures, or three labels or more, and no wording. Other rows only lay text out."""
    cells = [cell for cell in row if type(cell) is Element]
    if len(cells) < 2 or row.find("table"):
        return False
    texts = [text for cell in cells if (text := " ".join(cell.text.split()))]
    if any(is_sentence(text) or text.count(" ") > 4 for text in texts):
        return False
    return len(texts) > 2 or (len(texts) == 2 and any(map(str.isdigit, "".join(texts))))
