"""reStructuredText, as in PEPs and Sphinx manuals.

docutils keeps no offsets in its source, so this reads the outline itself, from blank lines and
indentation.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ray_summ.text.markup import code
from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.runs import Run, Traced, edited

_BACKTICK_SIGN = re.compile(
    r"`(?:(?<=[a-z]:`)[^`]{1,200}`|(?<![\s`]`)__?(?!\w)|(?<![\w`]`)`[^\s`][^`'\n]{0,200}(?<!\s)``(?!`))"
)
_COLON_SIGN = re.compile(r"::(?:\r?\n\r?\n +\S|(?<=[a-z]::)(?= |\r?\n))")
_DIRECTIVE_LINE = re.compile(r"^ *\.\. [\w:-]+::|::\r?\n\r?\n +\S", re.MULTILINE)
_MARKDOWN = re.compile(r"^(?: *```\w*\r?$|##+ \w.*\n\r?\n(?! ))|\]\(https?:", re.MULTILINE)

_LINE = re.compile(r"^([ \t\ufeff]*+)(.*\S)?", re.MULTILINE)
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1{2,}")
_TABLE_BORDER = re.compile(r"\+-[-+]+\+|=+(?: +=+)+")
_BULLET = re.compile(r"(?:[-*+•]|\(?(?:\d{1,2}|#|[a-z])[.)]) +")
_FIELD = re.compile(r":[^:`]+:(?: +|$)")
_HEADER = re.compile(r"[A-Z][\w-]*:(?: |$)")
_DIRECTIVE = re.compile(r"\.\. +([\w:-]+?) ?::(?: +|$)")
# The bodies of other directives, such as notes and Sphinx's descriptions of functions, are prose.
_NOT_PROSE = re.compile(
    r".*(?:code|table|test|literal|include|graph|toc).*|math|raw|image|figure|productionlist"
    r"|contents|index|meta|highlight|autosummary|mermaid|ipython"
)
_ADMONITION = re.compile(r"note|warning|tip|hint|important|caution|attention|danger|error|seealso")
_INLINE = re.compile(
    r"""(?=[`:*\\|\ _\[])(?:(?<![\w`])``(?P<literal>\S.{0,500}?)``(?!`)
    |:(?P<series>pep|rfc|PEP|RFC):`(?P<number>\d+)(?:\#[^`]{0,200})?`
    |(?<!\w)(?::[\w:+-]{1,40}:)?`[~!]?(?P<label>[^`]{1,500}?)(?:\s<[^<>`]+>)?`_{0,2}
    |(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*][^*]{0,500})(?<!\s)(?P=stars)(?![\w*])
    |\ ?\[[\w\#*.-]{1,40}\]_
    |\\(?:\ |(?P<escaped>[^\w\s]|_))
    |(?<=[A-Za-z\d])_(?=[\s.,;:)]|$))""",
    re.VERBOSE | re.DOTALL,
)


def matches(source: str) -> bool:
    signed = "`" in source and _BACKTICK_SIGN.search(source)
    signed = signed or (_COLON_SIGN.search(source) and _DIRECTIVE_LINE.search(source))
    return bool(signed and not _MARKDOWN.search(source) and not code.is_all_code(source))


class _Line(NamedTuple):
    indent: int
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def after(self, marker: re.Match[str]) -> "_Line":
        return _Line(
            self.indent + marker.end(), self.text[marker.end() :], self.start + marker.end()
        )


def blocks(source: str) -> list[Block]:
    lines = [
        _Line(len(found[1].lstrip("\ufeff").expandtabs()), found[2] or "", found.end(1))
        for found in _LINE.finditer(source)
    ]
    reader = _Reader(source, lines)
    at = reader.header()
    while at < len(lines):
        at = reader.element(at) if lines[at].text else at + 1
    return reader.blocks


@dataclass
class _Reader:
    """Each method reads from a line on, and returns the first that it has not read."""

    source: str
    lines: list[_Line]
    blocks: list[Block] = field(default_factory=list)
    margins: list[tuple[int, Kind]] = field(default_factory=list)
    """The indentation of each open body, and the kind of its paragraphs."""

    def header(self) -> int:
        """A PEP's fields. Its title is the only prose among them."""
        end = self._blank_after(0)
        fields = [line for line in self.lines[:end] if not line.indent]
        if len(fields) < 3 or not all(_HEADER.match(line.text) for line in fields):
            return 0
        self._leave_out(0, end, Kind.BOILERPLATE)
        for line in fields:
            if label := re.match("Title: +", line.text):
                self._add([line.after(label)], Kind.HEADING)
        return end

    def element(self, at: int) -> int:
        line = self.lines[at]
        kind = self._kind_of(line)
        if _ADORNMENT.fullmatch(line.text) or line.text == "|":
            return at + 1
        if line.text.startswith((".. ", "__ ")) or line.text == "..":
            return self._explicit(at, kind)
        if _TABLE_BORDER.fullmatch(line.text):
            return self._leave_out(at, self._table_end(at), Kind.TABLE)
        if line.text.startswith(">>>"):
            return self._leave_out(at, self._blank_after(at), Kind.CODE)
        if _ADORNMENT.fullmatch(self._line(at + 1).text):
            self._add([line], Kind.HEADING)
            return at + 2
        if _FIELD.match(line.text) and not any(block.kind.is_body for block in self.blocks[-3:]):
            return self._leave_out(at, self._body_end(at + 1, line.indent), Kind.BOILERPLATE)
        if _FIELD.match(line.text):
            self.lines[at] = _Line(self._hanging(at), line.text[1:], line.start + 1)
            self.margins.append((self.lines[at].indent, kind))
        elif marker := _BULLET.match(line.text):
            self.lines[at] = line.after(marker)
            kind = kind if kind == Kind.QUOTATION else Kind.LIST_ITEM
            self.margins.append((self.lines[at].indent, kind))
        return self._paragraph(at, kind)

    def _kind_of(self, line: _Line) -> Kind:
        """What is indented further than anything explains is a quotation, unless it is a list."""
        indent = line.indent
        while self.margins and indent < self.margins[-1][0]:
            self.margins.pop()
        if not self.margins:
            self.margins.append((indent, Kind.PARAGRAPH))
        elif indent > self.margins[-1][0]:
            is_list = _BULLET.match(line.text)
            self.margins.append((indent, self.margins[-1][1] if is_list else Kind.QUOTATION))
        return self.margins[-1][1]

    def _paragraph(self, at: int, kind: Kind) -> int:
        indent, end = self.lines[at].indent, at + 1
        while self._line(end).text and self.lines[end].indent == indent:
            if self.lines[end - 1].text.endswith(":") and _BULLET.match(self.lines[end].text):
                break
            end += 1
        lines = self.lines[at:end]
        if self._line(end).text and self.lines[end].indent > indent:  # A term's definition.
            self.margins.append((self.lines[end].indent, kind))
        last = lines[-1].text
        if not last.endswith("::"):
            self._add(lines, kind)
            return end
        lines[-1] = lines[-1]._replace(text=last[:-1] if last[-3:-2].strip() else last[:-2])
        self._add(lines, kind)
        return self._leave_out(end, self._body_end(end, indent), Kind.CODE)

    def _explicit(self, at: int, kind: Kind) -> int:
        """A directive, or else a comment, a footnote or a link's target."""
        line = self.lines[at]
        directive = _DIRECTIVE.match(line.text)
        if not directive or _NOT_PROSE.fullmatch(directive[1].lower()):
            end = self._body_end(at + 1, line.indent)
            return self._leave_out(at, end, Kind.CODE if directive else Kind.BOILERPLATE)
        if _ADMONITION.fullmatch(directive[1].lower()) and line.after(directive).text:
            self.lines[at] = line.after(directive)._replace(indent=self._hanging(at))
        else:
            at += 1
            while _FIELD.match(self._line(at).text):
                at += 1
        while at < len(self.lines) and not self.lines[at].text:
            at += 1
        if self._line(at).indent > line.indent:
            self.margins.append((self.lines[at].indent, kind))
        return at

    def _line(self, at: int) -> _Line:
        return self.lines[at] if at < len(self.lines) else _Line(0, "", len(self.source))

    def _hanging(self, at: int) -> int:
        """The indentation of a body whose first line follows its marker."""
        following = at + 1 if self._line(at + 1).text else at + 2
        return max(self._line(following).indent, self.lines[at].indent + 1)

    def _blank_after(self, at: int) -> int:
        while self._line(at).text:
            at += 1
        return at

    def _body_end(self, at: int, indent: int) -> int:
        while at < len(self.lines) and (not self.lines[at].text or self.lines[at].indent > indent):
            at += 1
        return at

    def _table_end(self, at: int) -> int:
        """Blank lines may divide the rows, which all have a gap between their columns."""
        end = self._blank_after(at)
        while not _TABLE_BORDER.fullmatch(self.lines[end - 1].text) or end == at + 1:
            if "  " not in self._line(end + 1).text and not self._line(end + 1).indent:
                break
            end = self._blank_after(end + 1)
        return end

    def _leave_out(self, first: int, end: int, kind: Kind) -> int:
        if first < end:
            span = self.lines[first].start, self._line(end - 1).end
            self.blocks.append(Block(kind, [Run.copy(self.source, *span)]))
        return end

    def _add(self, lines: list[_Line], kind: Kind) -> None:
        runs: list[Run] = []
        for line in lines:
            runs += [Run(line.text, line.start, line.end), Run("\n", line.end, line.end + 1)]
        part = Traced(runs[:-1])
        marks = _marks(part.text, 0, len(part.text))
        self.blocks.append(Block(kind, part.to_source(edited(part.text, marks))))


def _marks(text: str, first: int, last: int) -> Iterator[Run]:
    """Edits that leave each piece of inline markup's words."""
    for found in _INLINE.finditer(text, first, last):
        if not found.lastgroup:
            yield Run("", *found.span())
            continue
        start, end = found.span(found.lastgroup)
        yield Run(f"{found['series'].upper()} " if found["series"] else "", found.start(), start)
        if found["stressed"]:
            yield from _marks(text, start, end)
        yield Run("", end, found.end())
