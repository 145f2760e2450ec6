"""A paragraph's plain text: entities decoded, blanks collapsed, footnote marks dropped."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from html.entities import html5

from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.html.detection import ENTITY
from ray_summ.text.markup.html.layout import Mark, Paragraph, Piece
from ray_summ.text.markup.html.positions import Finder
from ray_summ.text.markup.html.tree import Tree
from ray_summ.text.markup.runs import Run, edited

# A single space between two words needs no edit.
_EDITS = re.compile(rf"(?=[\s&\0])(?:[\s\0]{{2,}}|[^\S ]|\0|^ | $| (?=&)|(?<=;) |{ENTITY})")
_RAISED = str.maketrans("0123456789+-−()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ⁿ")
_POWER = re.compile(r"[-−+]?\d*[-−+]?|n")
_NOTE = re.compile(r"\[.*\]|[*†‡§¶]+")
_NOTE_NUMBERS = re.compile(r"\(?\d[\d,\s–-]*\)?")
# A power follows a number, a bracket or a short symbol; a note's number, a word or a stop.
_BEFORE_NOTE = re.compile(r"(?:[^\W\d_]{4}|[.,;:!?\"”’»。，])$")


def blocks(tree: Tree, paragraphs: Iterable[Paragraph]) -> list[Block]:
    finder = Finder(tree)
    plain_text = not tree.source.lstrip("\ufeff \t\r\n").startswith("<")
    found: list[Block] = []
    for paragraph in paragraphs:
        box = paragraph.box
        writer = _Writer(keeps_lines=plain_text or not box.parent or box.kind == Kind.CODE)
        for part in paragraph.parts:
            if isinstance(part, Piece):
                writer.add_text(finder.find(part), part.linked)
            else:
                writer.add_mark(part)
        found += [Block(box.kind, runs) for runs in writer.blocks if runs]
    return found


class _Writer:
    def __init__(self, keeps_lines: bool) -> None:
        self.keeps_lines = keeps_lines
        self.blocks: list[list[Run]] = [[]]
        """Two `<br>` in a row start another."""
        self.blank = ""
        self.breaks = 0
        self.raised_from = 0
        self.linked = False

    def add_text(self, found: Iterable[Run], linked: bool) -> None:
        self.linked = linked
        for spelled in found:
            for run in _decoded(spelled):
                self._add(run)

    def add_mark(self, mark: Mark | str) -> None:
        if isinstance(mark, str):
            self._add(Run.added(mark))
        elif mark is Mark.LINE_BREAK:
            self.breaks += 1
        elif mark is Mark.RAISE:
            self.raised_from = len(self.blocks[-1])
        elif raised := (runs := self.blocks[-1])[self.raised_from :]:
            before = runs[self.raised_from - 1].text[-4:] if self.raised_from else ""
            runs[self.raised_from :] = _superscript(raised, before, self.linked)
            self.raised_from = len(runs)

    def _add(self, run: Run) -> None:
        if run.text.isspace():
            self.blank += run.text
        elif run.text:
            if self.breaks > 1:
                self.blocks.append([])
            elif self.blocks[-1] and (self.blank or self.breaks):
                self.blocks[-1].append(Run.added(self._gap()))
            self.blocks[-1].append(run)
            self.blank, self.breaks = "", 0

    def _gap(self) -> str:
        if self.keeps_lines and "\n" in self.blank:
            return self.blank[self.blank.index("\n") :].replace("\r", "")
        return "\n" if self.breaks else " "


def _decoded(spelled: Run) -> Iterator[Run]:
    """Blanks at its ends, and all but single spaces, come as runs of their own."""
    text, offset, _ = spelled
    if text.isprintable() and "&" not in text and "  " not in text and text == text.strip():
        yield spelled
        return
    edits = [Run(_character(each[0]), *each.span()) for each in _EDITS.finditer(text)]
    for own, start, end in edited(text, edits):
        yield Run(own, offset + start, offset + end)


def _character(spelled: str) -> str:
    if spelled[0] != "&":
        return spelled.replace("\0", " ")
    return unescape(spelled) if spelled[1] == "#" or spelled[1:] in html5 else spelled


def _superscript(runs: list[Run], before: str, linked: bool) -> list[Run]:
    text = "".join([run.text for run in runs]).strip()
    is_number = _NOTE_NUMBERS.fullmatch(text)
    if _NOTE.fullmatch(text) or (is_number and _BEFORE_NOTE.search(before)):
        return []
    if linked and (is_number or len(text) == 1):
        return []
    if _POWER.fullmatch(text):
        return [run._replace(text=run.text.translate(_RAISED)) for run in runs]
    if before[-1:].isalnum() and (text in ("x", "k") or re.search(r"[\d+−/]", text)):
        return [Run.added("^("), *runs, Run.added(")")]
    return runs
