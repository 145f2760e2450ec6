"""A paragraph's plain text: entities decoded, blanks collapsed, footnote marks dropped."""

import re
from collections.abc import Iterable
from html import unescape
from html.entities import html5

from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.html.detection import ENTITY
from ray_summ.text.markup.html.layout import Mark, Paragraph, Piece
from ray_summ.text.markup.html.positions import Finder
from ray_summ.text.markup.html.tree import Tree
from ray_summ.text.markup.runs import Run, edited

# A single space between two words needs no edit.
_EDITS = re.compile(rf"\s\s+|[^\S ]|{ENTITY}")
_SPACE, _NEW_LINE = Run.added(" "), Run.added("\n")
_RAISED = str.maketrans("0123456789+-−()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ⁿ")
_POWER = re.compile(r"[-−+]?\d*[-−+]?|n")
_EXPRESSION = re.compile(r"[\d+−/]|^[f-np-z]$")  # Not an ordinal's ending: "st", "e", "o".
_NOTE = re.compile(r"\[.*\]|[*†‡§¶]+")
_NOTE_NUMBERS = re.compile(r"\(?\d[\d,\s–-]*\)?")
# A power follows a number, a bracket or a short symbol; a note's number, a word or a stop.
_BEFORE_NOTE = re.compile(r"(?:[^\W\d_]{4}|[.,;:!?\"”’»。，])$")
_QUANTITY = re.compile(r"\d \w+$")


def blocks(tree: Tree, paragraphs: Iterable[Paragraph]) -> list[Block]:
    finder = Finder(tree)
    plain_text = not tree.source.lstrip("\ufeff \t\r\n").startswith("<")
    found: list[Block] = []
    for paragraph in paragraphs:
        box = paragraph.box
        writer = _Writer(
            keeps_lines=plain_text or box.element == tree.body or box.kind == Kind.CODE
        )
        for part in paragraph.parts:
            if isinstance(part, Piece):
                writer.add_text(part, finder.find(part))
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
        self.linked = self.linked_before = False

    def add_text(self, piece: Piece, found: list[Run]) -> None:
        self.linked = piece.linked
        if not found:
            self._add(Run.added(" ".join(piece.text.split())))
        for spelled in found:
            for run in decoded(spelled):
                self._add(run)

    def add_mark(self, mark: Mark | str) -> None:
        if isinstance(mark, str):
            self._add(Run.added(mark))
        elif mark is Mark.LINE_BREAK:
            self.breaks += 1
        elif mark is Mark.RAISE:
            self.raised_from, self.linked_before = len(self.blocks[-1]), self.linked
        elif raised := (runs := self.blocks[-1])[self.raised_from :]:
            before = runs[self.raised_from - 1].text[-20:] if self.raised_from else ""
            own_link = self.linked and not self.linked_before
            runs[self.raised_from :] = _superscript(raised, before, own_link)
            self.raised_from = len(runs)

    def _add(self, run: Run) -> None:
        """Blanks wait for the next word, and then become one gap."""
        text, start, _ = run
        if not (words := text.strip()):
            self.blank += text
            return
        lead = text.index(words[0])
        self.blank += text[:lead]
        if self.breaks > 1:
            self.blocks.append([])
        elif self.blocks[-1] and (self.blank or self.breaks):
            self.blocks[-1].append(self._gap())
        if len(words) < len(text):
            run = Run(words, start + lead, start + lead + len(words))
        self.blocks[-1].append(run)
        self.blank, self.breaks = text[lead + len(words) :], 0

    def _gap(self) -> Run:
        if self.keeps_lines and "\n" in self.blank:
            return Run.added(self.blank[self.blank.index("\n") :].replace("\r", ""))
        return _NEW_LINE if self.breaks else _SPACE


def decoded(spelled: Run) -> list[Run]:
    text, offset, _ = spelled
    words = text.strip()
    if "&" not in words and "  " not in words and words.isprintable():
        return [spelled]
    edits = [Run(_character(each[0]), *each.span()) for each in _EDITS.finditer(text)]
    return [Run(own, offset + start, offset + end) for own, start, end in edited(text, edits)]


def _character(spelled: str) -> str:
    """A name that HTML lacks stays whole, where `unescape` would read its first letters."""
    is_known = spelled.startswith("&#") or spelled[1:] in html5
    return unescape(spelled) if is_known else spelled


def _superscript(runs: list[Run], before: str, own_link: bool) -> list[Run]:
    text = "".join([run.text for run in runs]).strip()
    is_number = _NOTE_NUMBERS.fullmatch(text)
    is_unit = text in ("2", "3") and _QUANTITY.search(before)
    if _NOTE.fullmatch(text) or (is_number and not is_unit and _BEFORE_NOTE.search(before)):
        return []
    if own_link and (is_number or len(text) == 1):
        return []
    if _POWER.fullmatch(text):
        return [run._replace(text=run.text.translate(_RAISED)) for run in runs]
    if before[-1:].isalnum() and _EXPRESSION.search(text):
        return [Run.added("^("), *runs, Run.added(")")]
    return runs
