"""Sentences for the cut network: those whose cuts are labelled, and many that are not."""

import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ray_summ.text import parse
from ray_summ.text.documents import Span
from ray_summ.training.grounding.sources import labelled_rows, prose_of

_OPENING_SENTENCES, _TEXTS_AT_ONCE = 3, 200
_LONG_HEAD = 170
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


def grafts(labelled: Sequence[Labelled], count: int, rng: random.Random) -> list[Labelled]:
    """Sentences that end on the last clause of a model-written one, with the cuts of both.

    So a qualifier is seen after many claims, and only its own words can show that it must stay.
    """
    heads = [each for each in labelled if each.text.endswith(".") and len(each.text) < _LONG_HEAD]
    tails = [(each, at) for each in labelled if each.written and (at := _last_clause(each))]
    found = []
    for head, (tail, at) in zip(
        rng.choices(heads, k=count), rng.choices(tails, k=count), strict=True
    ):
        shift = len(head.text) - 1 - at
        cuts = [(start + shift, end + shift) for start, end in tail.cuts if start >= at]
        found.append(Labelled(head.text[:-1] + tail.text[at:], [*head.cuts, *cuts], written=True))
    return found


def _last_clause(sentence: Labelled) -> int:
    """Where the mark stands that opens it, late in the sentence and in no cut; 0 for none."""
    marks = (found.start() for found in re.finditer(r", | \(| [-–—]+ ", sentence.text))
    free = [at for at in marks if not any(start < at < end for start, end in sentence.cuts)]
    return next((at for at in free[::-1] if 3 * at > len(sentence.text)), 0)
