"""Sets apart the code, logs, data and tables that no markup marks as such.

`code_lines` judges each line alone, and here its neighbours have their say. In doubt a line stays.
"""

import re
from collections.abc import Iterator
from itertools import filterfalse, groupby
from typing import NamedTuple

from ray_summ.text.markup.blocks import Block, Kind, prose_of
from ray_summ.text.markup.code_lines import Look, is_wording, look_of
from ray_summ.text.markup.runs import Run, Traced

# Some line of any code opens or ends as prose does not. Most prose costs only this search.
_ODD_EDGE = re.compile(
    r"""\n(?:(?![\r\n])(?=[\ \t]++[a-z][\w.-]*+:|[\ \t]*+(?:
      [A-Z]{4}|select|insert|update|delete|create|import|npm|at\ |[a-f]\w\ \w\w\ \w\w\ \w\w
      |(?>["(]\ ?|)(?:
        [!\#-&*-@\[-`{-~]                         # A digit or a mark.
        |(?:\w++:\ )?[!-~]{24}                    # A long unbroken string.
        |[^\ \n]*+(?:\ [^\ \n]++)?\ {3}           # A column.
        |[^\0-\x1f\#-&(*-,/:-@\[-`{-~]{0,24}+     # A few words, and then a mark of code.
          (?:[\t<->\[-`{-~]|(?<!\ )[(,:;/][!\#-/:-~]|(?<![\d\ ])[(,:]\d|:\d\d:|:\ /))))
      |(?P<ending>(?<=[\dA-Z]\)\n)|(?<=[\dA-Z]\)\r\n)))""",
    re.VERBOSE,
)
_C_COMMENT = r"/\*(?:[^*/]++|\*(?!/)|/(?!\*))*\*/"
_DOCSTRING = r'"{3}(?:[^"]++|"(?!""))*"{3}'
_BLOCK_COMMENT = re.compile(rf"{_C_COMMENT}|{_DOCSTRING}")
_COMMENT = re.compile(r"\s*+(?:#(?![A-Z]|#+ \w)|//|--\s)")
# Passes over the lines that open and end as sentences do, and takes the next other one. A comment
# or a docstring counts as one line.
_DOUBTFUL = re.compile(
    r"""(?:\n++|["“(]?+[^\0-@\[-`{-~][^\0-&(-`{-~]*+,? [^\0-@\[-`{-~][^\n]*+"""
    r"""(?:(?<=[.!?。])|(?<=[.!?]["”\r ])))*"""
    rf"((?:[ \t]*+{_C_COMMENT}|(?:\A|(?<=:\n)|(?<=:\r\n))[ \t]*+{_DOCSTRING})?[^\n]*+)"
)
_MARKED_LINE = re.compile(r"^(?:import |[^\n=(){}\[/>`|*]*+[=(){}\[/>`|*]).*", re.MULTILINE)
_COMMENT_MARK = re.compile(r"\s*(?://|/\*|-->)")
_CODE_MARK = re.compile(r"`|=>|([-=*~])\1{3}|\]\(|\|\||\w\(\"|\w = \w+\.\w")
_PLAIN_SENTENCE = re.compile(
    r"""["“(]?[A-Z][^\t_=\\|{}<>:]{60,}+(?:(?<=[a-z][.!?])|(?<=[a-z][.!?]["”]))"""
)
_FINAL_STOP = re.compile(r"[.:!?]\)?\s*$")
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_COLUMNS = re.compile(r"\t|   +| ?\| ?|(?<=[!-~])[,;](?! )")
_QUOTED_OR_AMOUNT = re.compile(r'"[^"]*+"|(?:(?<= )\D?|^(?=\S+ ))\d{1,3}(?:,\d{3})+')
_TIMED = re.compile(r"\W?(?:[\d/.-]{8,10}[ T,]+)?\d\d?:\d\d")
_CODE_ENDINGS = (");", "}", "[]", '")')
_CELL_WORDS = 5
_LEAST_ROWS = 3
_FEW_BLOCKS = 8
_GAP_LINES = 3
_WRAP_WIDTH = 25
_SAMPLED_LINES = 3000


class _Line(NamedTuple):
    start: int
    end: int
    look: Look
    touches: bool
    """It comes straight after the line before it in the list, with not even a blank between."""


class _Stretch(NamedTuple):
    start: int
    end: int
    kind: Kind


def set_apart(blocks: list[Block], technical: bool = False) -> list[Block]:
    """The same list, if it holds nothing to set apart. Code is likely in a `technical` format."""
    if len(blocks) > _FEW_BLOCKS and not technical and not _may_hold_code(prose_of(blocks)):
        return blocks
    parts = [part for block in blocks for part in _split(block)]
    if technical or any(part.kind == Kind.CODE for part in parts):
        parts = [each for part in parts for each in _split(part, beside_code=True)]
    return blocks if parts == blocks else parts


def is_all_code(text: str) -> bool:
    """Whether it is a program or a file of data, whose comments and scraps are no prose either.

    A person's words would stand at the margin: as a sentence, or first, last or alone.
    """
    if text.startswith("#!/"):
        return True
    first = text.lstrip("\r\n")[:100].expandtabs()
    inset = " " * (len(first) - len(first.lstrip(" ")) + 1)
    lines = ["", *_sampled(_BLOCK_COMMENT.sub("", text).strip("\r\n").split("\n")), ""]
    looks: list[Look] = []
    for at, line in enumerate(lines):
        if not line.strip() or _COMMENT.match(line):
            continue
        looks.append(look_of(line))
        alone = not (lines[at - 1] + lines[at + 1]).strip()
        stands_out = looks[-1] == Look.SENTENCE or alone or at in (1, len(lines) - 2)
        if stands_out and not line.expandtabs().startswith(inset) and is_wording(line):
            return False
    machine = [look for look in looks if Look.LIKELY <= look <= Look.PROMPT]
    is_sure = len(machine) > 2 or Look.CODE in machine or text.rstrip().endswith(_CODE_ENDINGS)
    return is_sure and 3 * len(machine) >= len(looks) > 0


def _sampled(lines: list[str]) -> list[str]:
    if len(lines) <= 3 * _SAMPLED_LINES:
        return lines
    step = len(lines) // _SAMPLED_LINES
    return lines[:_SAMPLED_LINES] + lines[::step] + lines[-_SAMPLED_LINES:]


def _split(block: Block, beside_code: bool = False) -> list[Block]:
    if not block.kind.is_prose or block.kind == Kind.HEADING:
        return [block]
    text = block.text
    stretches = list(_stray_lines(text) if beside_code else _stretches(text))
    if block.kind == Kind.TURN:  # Its first line has the speaker's name.
        stretches = [each for each in stretches if each.start]
    if not stretches:
        return [block]
    traced, parts, at = Traced(block.runs), [], 0
    for start, end, kind in [*stretches, _Stretch(len(text), len(text), Kind.CODE)]:
        parts += [Block(block.kind, list(traced.between(at, start)))]
        parts += [Block(kind, list(traced.between(start, end)))]
        at = end
    parts = [part for part in parts if part.text.strip()]
    return _one_turn(parts) if block.kind == Kind.TURN else parts


def _one_turn(parts: list[Block]) -> list[Block]:
    """What is said after the code stays under its speaker's name."""
    said: list[Run] = []
    for part in parts:
        if part.kind == Kind.TURN:
            said += Traced(part.runs).between(0, len(part.text.rstrip()))
    return [Block(Kind.TURN, said), *(part for part in parts if part.kind != Kind.TURN)]


def _stretches(text: str) -> Iterator[_Stretch]:
    if _is_binary(text) or _is_log_of_sentences(text):
        yield _Stretch(0, len(text), Kind.CODE)
        return
    if not _may_hold_code(text):
        return
    if is_all_code(text):
        yield _Stretch(0, len(text), Kind.CODE)
        return
    for lines in _between_sentences(text):
        lines = _with_rows(text, lines)
        for first, last in _clusters(lines):
            looks = [line.look for line in lines[first:last]]
            start, end = lines[first].start, lines[last - 1].end
            if _is_enough(looks) and not _inside_sentence(text, start, end, looks):
                yield _Stretch(start, end, Kind.TABLE if Look.TABLE in looks else Kind.CODE)


def _stray_lines(text: str) -> Iterator[_Stretch]:
    """In a document that has code, a line of it needs no company."""
    for found in _MARKED_LINE.finditer(text):
        if _PLAIN_SENTENCE.fullmatch(found[0]):
            continue
        look = look_of(found[0])
        if _COMMENT_MARK.match(found[0]) or (look and _CODE_MARK.search(found[0])):
            look = max(look, Look.LIKELY)
        if look >= Look.LIKELY and not _has_neighbours_in_its_sentence(text, *found.span()):
            yield _Stretch(*found.span(), Kind.CODE)


def _has_neighbours_in_its_sentence(text: str, start: int, end: int) -> bool:
    """Without the line, the rest of a wrapped sentence would say something else."""
    above, below = _line_above(text, start), text[end + 1 : end + 80].partition("\n")[0]
    goes_on = below.lstrip()[:1].islower()
    if _FINAL_STOP.search(text[-8:]):
        return goes_on or bool(above and not _FINAL_STOP.search(above))
    is_continued = goes_on and end - start > _WRAP_WIDTH and is_wording(below)
    return is_continued or _is_wrapped_onto(text, start)


def _may_hold_code(text: str) -> bool:
    doubtful = filterfalse(_PLAIN_SENTENCE.fullmatch, _odd_lines(text))
    return any(look_of(line) >= Look.LIKELY or _cells(line) for line in doubtful)


def _odd_lines(text: str) -> Iterator[str]:
    text = f"\n{text}\n"
    for found in _ODD_EDGE.finditer(text):
        start = text.rfind("\n", 0, found.start()) + 1 if found.lastgroup else found.end()
        yield text[start : text.find("\n", start)]


def _between_sentences(text: str) -> Iterator[list[_Line]]:
    """The other lines, in groups that no sentence divides."""
    lines: list[_Line] = []
    for found in _DOUBTFUL.finditer(text):
        start, end = found.span(1)
        if not found[1].strip():
            continue
        look = look_of(found[1])
        if lines and (look == Look.SENTENCE or text[lines[-1].end : start].strip()):
            yield lines
            lines = []
        if look != Look.SENTENCE:
            lines.append(_Line(start, end, look, bool(lines) and lines[-1].end + 1 == start))
    if lines:
        yield lines


def _is_binary(text: str) -> bool:
    head = text[:400]
    sample = head.encode(errors="replace")
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > 2 + len(sample) / 40 or head.count("\ufffd") > 2 + len(head) / 2


def _is_log_of_sentences(text: str) -> bool:
    """A few such lines may be a timeline. With nothing else around them, they are a log."""
    lines = _sampled(text.strip().split("\n")) if _TIMED.match(text) else []
    stamped = (look_of(line.rstrip(". \r")) >= Look.LIKELY for line in lines)
    return len(lines) >= _LEAST_ROWS and all(stamped)


def _with_rows(text: str, lines: list[_Line]) -> list[_Line]:
    """Neighbours with the same number of short cells are a table."""
    if len(lines) < _LEAST_ROWS:
        return lines
    marked: list[_Line] = []
    for cells, group in groupby(lines, lambda line: _cells(text[line.start : line.end])):
        rows = list(group)
        is_table = cells > 1 and len(rows) >= _LEAST_ROWS
        marked += [row._replace(look=Look.TABLE) for row in rows] if is_table else rows
    return marked


def _cells(line: str) -> int:
    """0 if it reads as words, or as a transcript's time, speaker and speech."""
    cells = _COLUMNS.split(_QUOTED_OR_AMOUNT.sub("0", line.strip()))
    if "," in line and ", " not in line and (len(cells) > 2 or " " not in line):
        return len(cells)
    wordy = any(cell.count(" ") >= _CELL_WORDS for cell in cells)
    return 0 if wordy or len(cells) < 3 or _TIMED.match(line) else len(cells)


def _clusters(lines: list[_Line]) -> Iterator[tuple[int, int]]:
    """Ranges of lines: those of a machine, with the few that lie among them or cling to them."""
    done = at = 0
    while at < len(lines):
        if lines[at].look == Look.LONE:
            yield at, at + 1
            done = at + 1
        elif lines[at].look >= Look.LIKELY:
            first = at
            while first > done and lines[first].touches and lines[first - 1].look == Look.FRINGE:
                first -= 1
            done = _cluster_end(lines, at)
            yield first, done
        at = max(at + 1, done)


def _cluster_end(lines: list[_Line], first: int) -> int:
    end, gap = first + 1, 0
    session = lines[first].look == Look.PROMPT and not lines[first].touches
    for at in range(end, len(lines)):
        line = lines[at]
        session &= line.touches
        clings = line.touches and at == end and line.look == Look.FRINGE
        if session or clings or Look.LIKELY <= line.look < Look.LONE:
            end, gap = at + 1, 0
        elif line.look == Look.WORDS:
            gap += 1
            after_blank = not line.touches or (at + 1 < len(lines) and not lines[at + 1].touches)
            if gap > _GAP_LINES or after_blank:
                break
    return end


def _is_enough(looks: list[Look]) -> bool:
    likely = looks.count(Look.LIKELY)
    has_company = likely > 1 or looks.count(Look.FRINGE) > 1
    return max(looks) > Look.LIKELY or (has_company and likely > 2 * looks.count(Look.WORDS))


def _inside_sentence(text: str, start: int, end: int, looks: list[Look]) -> bool:
    """A link, a formula or a few names that wrapping has left on lines of their own."""
    if len(looks) > _GAP_LINES or not any(map(str.isalnum, text[start:end])):
        return False
    runs_on = _runs_on(_line_above(text, start))
    after = text[end + 1 : end + 20].lstrip(" \t")
    goes_on = after[:1].islower() and not after.startswith(("http", "www."))
    was_wrapped = _is_wrapped_onto(text, start)
    if max(looks) == Look.LIKELY:
        return was_wrapped or goes_on
    return (runs_on and goes_on and len(looks) == 1) or (was_wrapped and looks == [Look.LONE])


def _is_wrapped_onto(text: str, start: int) -> bool:
    above = _line_above(text, start)
    return _runs_on(above) and len(above) > _WRAP_WIDTH


def _line_above(text: str, start: int) -> str:
    """Only its end."""
    return ["", *text[max(start - _WRAP_WIDTH - 3, 0) : start].split("\n")][-2]


def _runs_on(line: str) -> bool:
    return " " in line and (line.rstrip()[-1:].isalpha() or line.rstrip().endswith(","))
