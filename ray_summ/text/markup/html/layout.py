"""From a tree to its paragraphs: the stretches of text that a browser sets on their own lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from turbohtml import Element, Text

from ray_summ.text.markup.blocks import Block, Kind, UnreadableText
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
    parent: "Box | None"
    kind: Kind


@dataclass(slots=True)
class Paragraph:
    box: Box
    parts: list[Piece | Mark | str] = field(default_factory=list)
    """A string is a blank, or a sign that a tag stands for."""
    length: int = 0
    linked: int = 0
    """How much of its length lies in links."""


Skip = Callable[[Element], bool]


def paragraphs(tree: Tree, skip: Skip | None = None) -> list[Paragraph]:
    layout = _Layout(tree, skip)
    layout.walk(tree.body, Box(tree.body, None, Kind.PARAGRAPH), linked=False, depth=0)
    return layout.paragraphs


def is_sentence(text: str) -> bool:
    """As opposed to a label or a figure. Some scripts have no stop, so length counts too."""
    return len(text) > 100 or (len(text) > 15 and bool(_SENTENCE_END.search(text)))


def with_some_prose(blocks: list[Block]) -> list[Block]:
    """Where only a `<pre>` or a table has sentences, as in a list's archive, they are the text."""
    if any(block.kind.is_prose and is_sentence(block.text) for block in blocks):
        return blocks
    return [Block(Kind.PARAGRAPH, each.runs) if is_sentence(each.text) else each for each in blocks]


class _Layout:
    def __init__(self, tree: Tree, skip: Skip | None) -> None:
        self.unseen = tree.unseen
        self.skip = skip
        self.signs: dict[Element, _Signs] = {}
        self.paragraphs: list[Paragraph] = []
        self.open: Paragraph | None = None
        if tree.body.find("math"):
            for selector, signs in _FORMULA_SIGNS.items():
                self.signs |= dict.fromkeys(tree.body.select(selector), signs)

    def walk(self, element: Element, box: Box, linked: bool, depth: int) -> None:
        """One frame for each level, so that MAX_DEPTH fits in Python's stack."""
        if depth > MAX_DEPTH:
            raise UnreadableText(f"the HTML is nested more than {MAX_DEPTH} elements deep")
        last = element
        for node in element:
            if type(node) is Text:
                if not (text := node.data).isspace():
                    self._add_text(Piece(text, last, last is not element, linked), box)
                elif self.open:
                    self.open.parts.append(text)
            elif type(node) is Element:
                last, tag = node, node.tag
                if node in self.unseen:
                    continue
                if tag in BLOCK_TAGS:
                    self.open = None
                    if not (self.skip and self.skip(node)):
                        self.walk(node, Box(node, box, _kind(node, box.kind)), linked, depth + 1)
                        self.open = None
                elif signs := _TAG_SIGNS.get(tag) or self.signs.get(node):
                    self._add_sign(signs[0], box)
                    self.walk(node, box, linked, depth + 1)
                    self._add_sign(signs[1], box)
                elif tag == "a":
                    self.walk(node, box, linked or "href" in node.attrs, depth + 1)
                elif not (self.skip and self.skip(node)):
                    self.walk(node, box, linked, depth + 1)

    def _paragraph(self, box: Box) -> Paragraph:
        if not self.open:
            self.open = Paragraph(box)
            self.paragraphs.append(self.open)
        return self.open

    def _add_text(self, piece: Piece, box: Box) -> None:
        paragraph, length = self._paragraph(box), len(piece.text.strip())
        paragraph.parts.append(piece)
        paragraph.length += length
        paragraph.linked += length * piece.linked

    def _add_sign(self, sign: Mark | str, box: Box) -> None:
        if sign:
            self._paragraph(box).parts.append(sign)


def _kind(element: Element, outer: Kind) -> Kind:
    """A list in a quotation is quoted, and anything in code is code."""
    tag = element.tag
    if tag == "tr" and _holds_data(element):
        return Kind.TABLE
    if tag == "div" and _QUOTE_CLASS.search(element.attr("class") or ""):
        tag = "blockquote"
    own = _KINDS.get(tag, outer)
    return own if outer < Kind.QUOTATION else max(outer, own)


def _holds_data(row: Element) -> bool:
    """Under headings of columns, or with several cells and no sentence. Other rows lay text out."""
    cells = [cell for cell in row if type(cell) is Element]
    table = row.closest("table")
    if len(cells) < 2 or not table or table.attr("role") == "presentation" or row.find("table"):
        return False
    first = table.find("tr")
    if first and first.select_one(":scope > th + th"):
        return True
    texts = [text for cell in cells if (text := " ".join(cell.text.split()))]
    return len(texts) > 1 and not any(map(is_sentence, texts))
