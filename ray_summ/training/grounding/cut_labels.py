"""Sentences for the cut network: those whose cuts are labelled, and many that are not."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ray_summ.text import parse
from ray_summ.text.documents import Span
from ray_summ.training.grounding.sources import labelled_rows, prose_of

_OPENING_SENTENCES, _TEXTS_AT_ONCE = 3, 200
_FEWEST_WORDS, _MOST_WORDS = 8, 48


class Labelled(NamedTuple):
    text: str
    cuts: Sequence[Span]
    written: bool = False
    """It was written to be hard, and comes from no corpus."""


def read_labelled(labels: Path, data: Path) -> list[Labelled]:
    sentences = [
        Labelled(prose.text[slice(*row["span"])], row["cuts"])
        for row, prose in labelled_rows(labels / "cuts.jsonl", data)
    ]
    lines = (labels / "written/cuts.txt").read_text().splitlines()
    return sentences + [from_brackets(line) for line in lines]


def from_brackets(line: str) -> Labelled:
    text, opened, cuts = "", [], []
    for part in re.split(r"([\[\]])", line):
        if part == "[":
            opened.append(len(text))
        elif part == "]":
            cuts.append((opened.pop(), len(text)))
        else:
            text += part
    return Labelled(text, cuts, written=True)


def sample_sentences(corpus: Path, count: int, rng: random.Random) -> list[str]:
    """About `count` of a corpus's sentences, with each text's first, as summaries use those."""
    texts, found = list(prose_of(corpus, most=count // _OPENING_SENTENCES).values()), []
    each = -(-count // len(texts))
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        documents = parse(texts[start : start + _TEXTS_AT_ONCE])
        words = documents.sentence_words
        usable = (words >= _FEWEST_WORDS) & (words <= _MOST_WORDS) & ~documents.shows_code
        for row, text in enumerate(documents.texts):
            own = [sentence for sentence in documents.sentences_of(row) if usable[sentence]]
            first, rest = own[:_OPENING_SENTENCES], own[_OPENING_SENTENCES:]
            for sentence in (first + rng.sample(rest, len(rest)))[:each]:
                edges = (
                    documents.statement_starts[sentence],
                    documents.sentence_tokens[sentence + 1],
                )
                found.append(text[slice(*documents.span(*edges))])
    return found


def recombined(heads: Sequence[str], tails: Iterable[str], rng: random.Random) -> Iterator[str]:
    """A sentence with the last clause of another, so that a qualifier is seen after many claims."""
    for tail in tails:
        if clauses := [found.start() for found in re.finditer(r", | \(| [-–—]+ ", tail)]:
            head = rng.choice(heads).rstrip(".")
            yield head.rsplit(", ", rng.randrange(2))[0] + tail[rng.choice(clauses[-2:]) :]
