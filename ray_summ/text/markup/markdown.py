"""CommonMark with GitHub's extensions, parsed by pyromark."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ray_summ.text.markup import code, html
from ray_summ.text.markup.blocks import UNCHECKED, Block, Kind, UnreadableText
from ray_summ.text.markup.code_lines import Look, is_wording, look_of
from ray_summ.text.markup.markdown_inline import Node, inline_runs
from ray_summ.text.markup.rewriting import in_source
from ray_summ.text.markup.runs import Run, Traced, edited

MAX_MARKS = 500_000
"""Marks and line breaks, each of which costs the parser up to 2 kB."""
MAX_DEPTH = 100

# Each pattern opens on a character that prose seldom has, and is tried only where that occurs.
_SIGNS = {
    "`": r"`(?:(?<![^\n ]`)``+[\w ]*\r?\n|(?<![^\s(\[*\"]`)`?[^\s`'),;|][^`]{0,120}(?<!\s)`(?!\w))",
    "#": r"#(?<![^\n\ufeff]#)(?:#{1,5} +\S| +[^\W\d].*+(?!\n(?:[a-z]|#[ \n]|\w+[=(])))",
    "*": r"\*(?<![^\s(\"“]\*)(\*{0,2})[\w\"“\[(][^*\n]{0,2000}(?<!\s)\*\1(?![A-Za-z\d*])",
    "]": r"\](?:\([^\s()]*[/.#][^\s)]|(?<=[-*] \[[ xX]\]) |: +<?https?:|(?<=\[\^\w\]))",
    "!": r"!(?:(?<=<!)--|(?<=> \[!)[A-Z]+\])",
    "<": r"<(?:details|img [^<>]{0,200}src=[^<>]*+)>",
    ">": r">(?:(?<=\A>)|(?<=\n\n>)|(?<=\n\r\n>)) [^\W\d]",
    "~": r"~(?<![\w~]~)~(?:~\w*\r?\n(?!\r?\n)|[^\s~][^~\n]{0,2000}(?<!\s)~~)",
    "|": r"\|(?<!\+\|) ?:?---+:? ?\|",
    "_": r"_(?<!\S_)(_?)[^\W_][^_\n]{0,200} [^_\n]{0,200}(?<!\s)_\1(?!\w)",
}
# Short items with no blank line between them. A dialogue's dashes, whose lines end in stops, and
# the numbers of paragraphs are no sign.
_LIST = re.compile(
    r"\n(?=[-*1])(?:- .{1,200}(?<![.!?…\"»\s])\s?\n- |\* .{1,200}\n\* |1\. .{1,200}\n2\. )\w"
)
_FENCE = re.compile(r"^(?:```|~~~)", re.MULTILINE)
_FRONT_MATTER = re.compile(
    r"\ufeff?(?:(---|\+\+\+)\r?\n(?=[\w-]+ ?[:=])(?:(?=\W|[\w .-]{1,40}[:=]).*\n){1,200}?"
    r"(?:\1|\.\.\.)(?:\r?\n|\Z))?"
)
_MARKS = b"\n\r*_`~[]<>|&\\-+"
_INDENT = re.compile(r"^(?: {1,4}|\t)", re.MULTILINE)
# A reference link whose target is not defined, as in an excerpt.
_DEAD_LINK = re.compile(r"\[(?<![\w\]]\[)(?P<kept>[^\W\d][^\[\]]{1,99})\]\[[\w -]*\]")
_SECTION_NUMBER = re.compile(r"\A(?:\d\d?\.)+ ")
_FOLD = re.compile(r"</?details[^<>]*+>|<summary>(?:</?\w+>|[^<>?]){0,40}</summary>")
_TAGS_ALONE = re.compile(r"(?:\s*+</?\w[^<>]*+>)*\s*")
_BLOCKS = {"Paragraph", "Heading", "BlockQuote", "CodeBlock", "HtmlBlock", "List", "Table", "Rule"}
# In plain text, tildes underline a title or divide two scenes.
_TILDE_RULE = re.compile(r"(?:(?<=\S\n)|(?<=\S\r\n)|~)~{3,}+\s|~~~\r?\n\r?\n")
_GREATER_THAN = re.compile(r">=? ?[$€£]?\d+(?:[.,]\d+)*+(?![-:/.)])(?![\s\S]*\n *>)")
_NO_ANSWER = "_No response_"  # What GitHub's issue forms put in an empty field.
_LABEL_WORDS = 5


def matches(source: str) -> bool:
    if source.startswith(("---", "+++")) and _body_start(source):
        return True
    # A script's comments look like headings, and a JSON string may hold Markdown.
    return _has_sign(source) and (bool(_FENCE.search(source)) or not code.is_all_code(source))


def _has_sign(text: str) -> bool:
    for mark, sign in _SIGNS.items():
        if (at := text.find(mark)) >= 0 and re.compile(sign).search(text, at):
            return True
    lines = f"\n{text}"  # Beside "+", a "-" is a minus: "+ fever", "- cough".
    return bool(_LIST.search(lines)) and "\n+ " not in lines


def blocks(source: str) -> list[Block]:
    start = _body_start(source)
    front = Block(Kind.BOILERPLATE, [Run.copy(source, 0, start)])
    return [front, *_read(Traced([Run.copy(source, start, len(source))]), Kind.PARAGRAPH, 0)]


def _body_start(source: str) -> int:
    front = _FRONT_MATTER.match(source)
    return front.end() if front else 0


def _read(part: Traced, kind: Kind, depth: int) -> list[Block]:
    reader = _Reader(part.text, depth)
    reader.read(_parse(part.text), kind)
    return in_source(part, reader.finished())


def _parse(text: str) -> list[Node]:
    """The tree of the parser's events, with offsets in characters where it gives bytes."""
    import pyromark

    data = text.encode(errors="replace")
    if len(data) - len(data.translate(None, _MARKS)) > MAX_MARKS:
        raise UnreadableText(f"the Markdown has more than {MAX_MARKS:,} marks and lines")
    offsets: Any = range(len(data) + 1)
    if len(data) > len(text):
        opens_character = np.frombuffer(data + b" ", np.uint8) >> 6 != 2
        offsets = (opens_character.cumsum(dtype=np.int32) - 1).data
    option = pyromark.Options
    options = option.ENABLE_GFM | option.ENABLE_TABLES | option.ENABLE_TASKLISTS
    options |= option.ENABLE_FOOTNOTES | option.ENABLE_STRIKETHROUGH
    options |= option.ENABLE_HEADING_ATTRIBUTES
    open_nodes: list[list[Node]] = [[]]
    for event, span in pyromark.events_with_range(data.decode(), options=options):
        name, value = _named(event)
        if name == "End":
            open_nodes.pop()
            continue
        tag, detail = _named(value) if name == "Start" else (name, value)
        node = Node(tag, detail, offsets[span["start"]], offsets[span["end"]], [])
        open_nodes[-1].append(node)
        if name == "Start":
            open_nodes.append(node.children)
            if len(open_nodes) > MAX_DEPTH:
                raise UnreadableText(f"the Markdown is nested more than {MAX_DEPTH} deep")
    return open_nodes[0]


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


@dataclass
class _Reader:
    source: str
    depth: int
    """How many code blocks this text was taken out of."""
    blocks: list[Block] = field(default_factory=list)
    levels: dict[int, str] = field(default_factory=dict)
    """Of each heading, by its place in `blocks`."""
    fences: dict[int, Node] = field(default_factory=dict)
    tasks: set[int] = field(default_factory=set)

    def read(self, nodes: list[Node], kind: Kind) -> None:
        """`kind` is that of a paragraph here. A tight list's items hold their words directly."""
        inline: list[Node] = []
        for node in nodes:
            if node.tag in _BLOCKS or node.tag == "FootnoteDefinition":
                self._paragraph(inline, kind)
                inline = []
                self._block(node, kind)
            else:
                inline.append(node)
        self._paragraph(inline, kind)

    def _block(self, node: Node, kind: Kind) -> None:
        text = self.source[node.start : node.end]
        match node.tag:
            case "Heading" if text.count("\n") <= 2:  # More lines are a paragraph above a rule.
                self.levels[len(self.blocks)] = node.detail["level"]
                self._paragraph(node.children, kind if kind == Kind.QUOTATION else Kind.HEADING)
            case "BlockQuote" if text.startswith(">>> ") or _GREATER_THAN.match(text):
                self._keep(node, kind)
            case "BlockQuote":  # An alert is the author's own.
                self.read(node.children, kind if node.detail else Kind.QUOTATION)
            case "List":
                self._list(node, kind if kind == Kind.QUOTATION else Kind.LIST_ITEM)
            case "CodeBlock" if node.detail == "Indented" or _TILDE_RULE.match(
                self.source, node.start
            ):
                self.blocks += self._unless_code(node, kind)
            case "CodeBlock":
                self.fences[len(self.blocks)] = node
                self._keep(node, Kind.CODE)
            case "HtmlBlock":
                self._html(node, kind)
            case "Table":
                self._keep(node, Kind.TABLE)
            case "Paragraph" if text.strip() == _NO_ANSWER:
                self._keep(node, Kind.BOILERPLATE)
            case "Paragraph" if text.startswith("$$") and text.rstrip().endswith("$$"):
                self._keep(node, Kind.CODE)
            case _:
                self.read(node.children, kind)

    def _keep(self, node: Node, kind: Kind) -> None:
        self.blocks.append(Block(kind, [Run.copy(self.source, node.start, node.end)]))

    def _paragraph(self, nodes: list[Node], kind: Kind) -> None:
        if not nodes:
            return
        runs = _without(_DEAD_LINK, Traced(inline_runs(self.source, nodes))).runs
        if kind == Kind.HEADING:
            runs = _without(_SECTION_NUMBER, Traced(runs)).runs
        if nodes[0].tag == "TaskListMarker":
            # Without its box, a thing still to do or a template's question reads as a fact.
            self.tasks.add(len(self.blocks))
            kind = Kind.BOILERPLATE
            runs = runs if nodes[0].detail else [Run.added(UNCHECKED), *runs]
        elif not any(run.text.strip(" \n|·") for run in runs):  # Pictures and badges.
            kind = Kind.BOILERPLATE
        self.blocks.append(Block(kind, runs))

    def _list(self, node: Node, kind: Kind) -> None:
        # A list starts near 1 or has several items. "1984. It was cold" keeps its number.
        is_number = (node.detail or 0) > 99 or ((node.detail or 0) > 9 and len(node.children) == 1)
        for item in node.children:
            first = len(self.blocks)
            self.read(item.children, kind)
            if is_number and self.blocks[first:] and self.blocks[first].kind == kind:
                number = Run.copy(self.source, item.start, item.children[0].start)
                self.blocks[first] = Block(kind, [number, *self.blocks[first].runs])

    def _html(self, node: Node, kind: Kind) -> None:
        self._keep(node, Kind.BOILERPLATE)
        part = _without(_FOLD, _lines(node))
        if _TAGS_ALONE.fullmatch(part.text):  # They close in another block, past some Markdown.
            return
        for own, runs in html.fragment_blocks(part.text):
            quoted = own.is_prose and kind == Kind.QUOTATION
            self.blocks.append(Block(kind if quoted else own, part.to_source(runs)))

    def _unless_code(self, node: Node, kind: Kind) -> list[Block]:
        """People indent prose too, and some templates put a fence around every answer."""
        part = _lines(node)
        lines = [line for line in map(str.strip, part.text.split("\n")) if line[:1] not in "#"]
        if self.depth < 3 and 2 * sum(map(is_wording, lines)) >= len(lines) > 0:
            return _read(_without(_INDENT, part), kind, self.depth + 1)
        return [Block(Kind.CODE, part.runs)]

    def finished(self) -> Iterator[Block]:
        """Fences and tasks are read after all in a document that says nothing else."""
        said = [block.text for block in self.blocks if block.kind.is_body]
        is_mute = not any(map(_has_sentence, said))
        for at, block in enumerate(self.blocks):
            if at in self.fences and is_mute and _has_sentence(block.text):
                yield from self._unless_code(self.fences[at], Kind.PARAGRAPH)
            elif at in self.tasks and not said:
                yield Block(Kind.LIST_ITEM, block.runs)
            elif at in self.levels and said and self._labels_nothing(at):
                yield Block(Kind.BOILERPLATE, block.runs)
            else:
                yield block

    def _labels_nothing(self, heading: int) -> bool:
        """A short heading, all of whose section is left out."""
        end = heading + 1
        while end < len(self.blocks) and self.levels.get(end, "H7") > self.levels[heading]:
            if self.blocks[end].kind.is_prose:
                return False
            end += 1
        return end > heading + 1 and len(self.blocks[heading].text.split()) <= _LABEL_WORDS


def _lines(node: Node) -> Traced:
    """A block of code or HTML, less the margin of any list or quotation that holds it."""
    return Traced(Run(line.detail, line.start, line.end) for line in node.children)


def _without(pattern: re.Pattern[str], part: Traced) -> Traced:
    """Less what the pattern matches, but for its named group."""
    cuts = []
    for found in pattern.finditer(part.text):
        start, end = found.span(found.lastgroup) if found.lastgroup else (found.end(),) * 2
        cuts += [Run("", found.start(), start), Run("", end, found.end())]
    return Traced(part.to_source(edited(part.text, cuts))) if cuts else part


def _has_sentence(text: str) -> bool:
    return any(look_of(line) == Look.SENTENCE for line in text.split("\n"))
