"""SRT and WebVTT: what is said, in sentences that run across cues, under the speakers' names."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ray_summ.text.markup.blocks import Block, Kind
from ray_summ.text.markup.cues import TIMING, Line, cues
from ray_summ.text.markup.rewriting import part, replaced
from ray_summ.text.markup.runs import Run, Traced
from ray_summ.text.markup.turns import spoken_by

# "10:30 --> 11:00" is a time of day.
_OPENING = re.compile(
    rf"\ufeff?\s*+(?:WEBVTT(?![^\r\n]*\.[ \r\n])(?:\s*+\Z|[\s\S]*?[\r\n]{TIMING})"
    rf"|(?:[^\r\n]{{1,80}}+[\r\n]\s*+){{0,2}}(?![ \t]*\d+:\d\d *-->){TIMING})"
)
_CHANGE = re.compile(r">>+\s*|[-–—‐](?!\d)\s*|(?=[♪♫])")
_LABEL = re.compile(r"\[?([^:：\[\]]{1,60})\]?(?::(?:\s+|$)|：)")
_NAME = re.compile(r"[^\W\d_a-z][\w.'’-]*(?: [^\W_a-z][\w.'’-]*){0,3}(?: \([^()]*\))?")
_STOP = r"[.!?…。！？؟।♪♫]"
_ENDED = re.compile(rf"(?:{_STOP}|[\])])[\"'”’»]?\Z")
_ASIDE = r"[(（][^()（）\d.!?]{1,40}[)）]"
# In a turn's text, a line is a cue. Words in round brackets may be part of a sentence: they go
# only if they fill a cue, stand between sentences, or are one word for a sound.
_UNSPOKEN = re.compile(
    rf"\s?(?:\[[^\[\]]{{1,80}}\]|[♪♫]+|\([a-z]+(?:s|ing|ter|ause)\)|^{_ASIDE}$)"
    rf"|(?:\A|(?<={_STOP})\s?){_ASIDE}"
    r"|(?:\.\.\.|…)(?=\n(?:\.\.\.|…))|(?:(?<=\.\.\.\n)|(?<=…\n))(?:\.\.\.|…)",
    re.MULTILINE,
)
_GAP = re.compile(r"\s{2,}|[^\S ]")
_WRAP = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\s(?=[\u3000-\u9fff\uff00-\uffef])")


class _Said(NamedTuple):
    text: Traced
    name: Traced | None
    marked: bool
    """A dash or ">>" says that someone else speaks."""
    opens_cue: bool


def matches(source: str) -> bool:
    return bool(_OPENING.match(source))


def blocks(source: str) -> list[Block]:
    turns = [(name, _spoken(Traced(runs))) for name, runs in _turns(_said(cues(source)))]
    turns = [(name, runs) for name, runs in turns if any(run.text.strip() for run in runs)]
    names = [name.text for name, _ in turns if name]
    labelled = len(set(names)) > 1 or 2 * len(names) > len(turns)
    found = []
    for name, runs in turns:
        own = [Block(Kind.PARAGRAPH, runs)]
        found += spoken_by(name.runs if name else [], own) if name or labelled else own
    return found


def _said(all_cues: list[list[Line]]) -> list[_Said]:
    lines: list[_Said] = []
    for cue in all_cues:
        for at, (text, voice) in enumerate(cue):
            mark = _CHANGE.match(text.text)
            above = lines[-1].text.text if lines else ""
            # A dash in mid-sentence may have been wrapped to the start of a line.
            if mark and above and _dash_goes_on(mark, above) and not lines[-1].marked:
                mark = None
            marked = bool(mark) or above.endswith(("♪", "♫"))
            lines.append(_Said(part(text, mark.end()) if mark else text, voice, marked, not at))
    return lines if any(line.name for line in lines) else _with_labels(lines)


def _dash_goes_on(mark: re.Match[str], above: str) -> bool:
    lower = mark.string[mark.end() :][:1].islower()
    return lower and mark.string[0] not in ">♪♫" and not _ENDED.search(above[-2:])


def _with_labels(lines: list[_Said]) -> list[_Said]:
    """Zoom labels every cue, with any name. Elsewhere, a label must look like a name."""
    labels = [_LABEL.match(line.text.text) for line in lines]
    opening = [bool(label) for label, line in zip(labels, lines, strict=True) if line.opens_cue]
    everywhere = sum(opening) > max(1, len(opening) / 2)
    uses = Counter(label[1] for label in labels if label)
    dialogue = bool(labels and labels[0]) and len(uses) > 1
    found, above = [], "."
    for line, label in zip(lines, labels, strict=True):
        recurs = label and uses[label[1]] > 1
        apart = line.marked or _ENDED.search(above[-2:]) or (line.opens_cue and recurs)
        named = (
            label
            and _NAME.fullmatch(label[1])
            and (dialogue or recurs or label[1].split()[0].isupper())
        )
        if label and ((everywhere and line.opens_cue) or (named and apart)):
            name = part(line.text, *label.span(1))
            line = line._replace(text=part(line.text, label.end()), name=name)
        found.append(line)
        above = line.text.text
    return found


def _turns(lines: list[_Said]) -> Iterator[tuple[Traced | None, list[Run]]]:
    """A name holds until the next only if each change of speaker has one, as in an interview.

    Otherwise, a sentence in a later cue may be anyone's.
    """
    names = [line.name.text for line in lines if line.name and (line.opens_cue or line.marked)]
    holds = bool(lines and lines[0].name) and all(a != b for a, b in pairwise(names))
    runs: list[Run] = []
    speaker, above = None, ""
    for text, name, marked, opens_cue in lines:
        lapsed = speaker and opens_cue and not holds and _ENDED.search(above[-2:])
        if (not speaker or name.text != speaker.text) if name else (marked or lapsed):
            yield speaker, runs
            speaker, runs = name, []
        runs += [Run.added("\n" if opens_cue else " "), *text.runs] if runs else text.runs
        above = text.text
    yield speaker, runs


def _spoken(turn: Traced) -> list[Run]:
    """On one line, without the descriptions of sounds."""
    turn = replaced(replaced(turn, _UNSPOKEN, ""), _GAP, " ")
    # Where Chinese or Japanese has no punctuation, a line's end is the only break that it has.
    return (replaced(turn, _WRAP, "") if "。" in turn.text else turn).runs
