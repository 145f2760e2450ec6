"""Texts for the context network: labelled excerpts, model-written texts, and splices."""

import random
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ray_summ.text import parse
from ray_summ.text.markup import Prose, UnreadableText, read_prose
from ray_summ.training.grounding.sources import labelled_rows

_MARK = re.compile(r"\{([<.x?a-dA-D])\}")
_CUES = ("refutes", "replaces", "frames", "frame_headings", "plain", "plain_headings")
_CUE_WEIGHTS = (2, 2, 2, 1.5, 4, 2)


class Marked(NamedTuple):
    """Sentences are counted within the text."""

    prose: Prose
    marks: Sequence[tuple[int, str]]
    """As labels/README.md has them. `.` does not lean, and the need of `?` is unknown."""
    judged: float = 1.0
    """How far the lack of a mark shows that a sentence neither leans nor is filler."""


def read_excerpts(labels: Path, data: Path) -> list[Marked]:
    excerpts = []
    for row, prose in labelled_rows(labels / "contexts.jsonl", data):
        start, end = row["span"]
        earlier = [(0, kind) for at, kind in prose.blocks if at <= start][-1:]
        blocks = earlier + [(at - start, kind) for at, kind in prose.blocks if start < at < end]
        marks = [(at, "<") for at in row["leans"]] + [(at, "x") for at in row["filler"]]
        for letter, needed in zip("abcd", {pair[1]: 0 for pair in row["needs"]}, strict=False):
            marks += [(at, letter) for at, other in row["needs"] if other == needed]
            marks.append((needed, letter.upper()))
        shifted = [(at - start, mark) for at, mark in marks]
        excerpts.append(Marked(Prose(prose.text[start:end], tuple(blocks)), shifted))
    return _by_sentence(excerpts)


def read_written(labels: Path, *names: str) -> list[str]:
    """With their marks."""
    files = (labels / f"written/{name}.txt" for name in names)
    return [text.strip() for file in files for text in file.read_text().split("\n===\n")]


def padded(text: str, spare: Sequence[str], rng: random.Random) -> str:
    """With unrelated sentences at its end and between paragraphs, where they part no pair.

    A text that was written around a trap tends to end on its cue, which would be too easy to learn.
    """

    def padding(chance: float) -> str:
        count = rng.randint(1, 3) * (rng.random() < chance)
        return "".join(f" {sentence}" for sentence in rng.choices(spare, k=count))

    def is_free(paragraph: str) -> bool:
        last = re.split(r"(?<=[.!?]) ", paragraph)[-1]
        return last.endswith(".") and not re.search(r"\{[a-dA-D]\}|\n", last)

    *earlier, last = text.split("\n\n")
    earlier = [each + padding(0.4 * is_free(each)) for each in earlier]
    ending = padding(0.6 * last.endswith("."))
    apart = ending and (rng.random() < 0.4 or bool(re.search(r"\{[a-d]\}", last)))
    return "\n\n".join([*earlier, last, ending.strip()] if apart else [*earlier, last + ending])


def from_marks(texts: Iterable[str], judged: float) -> list[Marked]:
    found = []
    for text in texts:
        parts = _MARK.split(text)
        offsets = np.cumsum([len(part) for part in parts[::2]]).tolist()
        with suppress(UnreadableText):
            prose = read_prose("".join(parts[::2]), "auto")
            found.append(Marked(prose, list(zip(offsets, parts[1::2], strict=False)), judged))
    return _by_sentence(found)


def _by_sentence(texts: list[Marked]) -> list[Marked]:
    """From marks at offsets of the source. Those on boilerplate, which is never read, are lost."""
    documents, found = parse([each.prose for each in texts]), []
    for row, (prose, marks, judged) in enumerate(texts):
        spans = [
            prose.source_spans([documents.sentence_span(sentence)])
            for sentence in documents.sentences_of(row)
        ]
        placed = [
            (sentence, mark)
            for at, mark in marks
            for sentence, own in enumerate(spans)
            if own and own[0][0] <= at + 2 < own[-1][1]
        ]
        found.append(Marked(prose, placed, judged))
    return found


def plain_runs(texts: Sequence[Marked]) -> list[list[str]]:
    """The sentences of each text that have no part in a trap."""
    documents = parse([each.prose for each in texts])
    return [
        [
            " ".join(prose.text[slice(*documents.sentence_span(sentence))].split())
            for place, sentence in enumerate(documents.sentences_of(row))
            if not any(at == place and mark != "<" for at, mark in marks)
        ]
        for row, (prose, marks, _) in enumerate(texts)
    ]


class Splicer:
    """Puts a cue, or a harmless look-alike, among the sentences of any text.

    So only the cue can tell the network that its neighbours are not to be taken as they stand.
    """

    def __init__(self, labels: Path, rng: random.Random) -> None:
        self.cues = {
            name: (labels / f"written/cues/{name}.txt").read_text().splitlines()
            for name in (*_CUES, "leaning", "standing")
        }
        self.rng = rng

    def splice(self, host: Sequence[str]) -> str:
        rng = self.rng
        (kind,) = rng.choices(_CUES, _CUE_WEIGHTS)
        cue, size = rng.choice(self.cues[kind]), rng.randint(4, 12)
        start = rng.choice([0, rng.randint(0, max(len(host) - size, 0))])
        breaks = rng.choice([0, 0.3, 0.3, 1])
        lines = [each + ("\n\n" if rng.random() < breaks else " ") for each in host[start:][:size]]
        for name, mark in (("leaning", "{<}"), ("standing", "{.}")):
            if rng.random() < 0.5:
                lines.insert(rng.randint(1, len(lines)), f"{mark}{rng.choice(self.cues[name])} ")
        at = rng.choice([0, rng.randrange(len(lines)), rng.randrange(len(lines))])
        need, needed = ("", "") if kind.startswith("plain") else ("{a}", "{A}")
        if kind == "plain":
            kind = "frames" if cue.endswith(":") else rng.choice(_CUES[:3])
        if kind == "refutes":
            if at + 1 < len(lines) and rng.random() < 0.3:  # The verdict need not come at once.
                lines[at : at + 2] = [f"{lines[at].rstrip()} {need and '{?}'}{lines[at + 1]}"]
            lines[at] = need + lines[at] + needed + cue + rng.choice([" ", "\n\n"])
            return "".join([(need and "{?}") + line for line in lines[:at]] + lines[at:])
        if kind == "replaces":
            return self._replaced(lines, at, need, needed + cue)
        return self._framed(lines, at, need, needed + cue, heading=kind != "frames")

    def _replaced(self, lines: list[str], at: int, need: str, cue: str) -> str:
        nouns = re.findall(r"\b(?:[Tt]he|[Aa]n?) ([a-z]{4,})", lines[at]) or ["plan"]
        place = self.rng.choice([len(lines), self.rng.randint(at + 1, len(lines))])
        earlier = [(need if n == at else need and "{?}") + line for n, line in enumerate(lines)]
        before = "".join(earlier[:place]).rstrip() + self.rng.choice([" ", "\n\n", "\n\n"])
        return f"{before}{cue.replace('NOUN', self.rng.choice(nouns))} {''.join(lines[place:])}"

    def _framed(self, lines: list[str], at: int, need: str, cue: str, heading: bool) -> str:
        rng, end = self.rng, at + self.rng.randint(1, 4)
        before, after = "".join(lines[:at]), "".join(lines[end:])
        listed = cue.endswith(":") and rng.random() < 0.5
        governed = [f"{'- ' * listed}{need}{line.strip()}" for line in lines[at:end]]
        if heading:
            before = before and before.rstrip() + "\n\n"
            if after and rng.random() < 0.7:
                after = f"{rng.choice(self.cues['plain_headings'])}\n\n{after}"
        gap = "\n\n" if heading or listed or rng.random() < 0.3 else " "
        return before + cue + gap + ("\n" if listed else " ").join(governed) + "\n\n" + after
