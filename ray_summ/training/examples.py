"""Training examples, and the batches that are made of them."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ray_summ.nn.vocabulary import Vocabulary, document_frequencies
from ray_summ.text import Documents, parse
from ray_summ.text.markup import Kind, Prose
from ray_summ.text.tokens import tokenize

_BATCHES_SORTED_TOGETHER = 16


class Example(NamedTuple):
    text: str
    references: Sequence[str]
    side: Mapping[str, Any] = {}
    """Any further inputs, such as a query, a template, a task's name or a teacher's scores."""
    blocks: Sequence[tuple[int, Kind]] = ()
    """Where each heading, list item and so on starts in `text`. Plain text has none."""


class Batch(NamedTuple):
    """Examples as a network takes them: split into tokens and sentences."""

    documents: Documents
    references: Documents
    """One for each text, drawn from its own. Empty for a text that has none."""
    side: dict[str, list[Any]]
    """By name, a value for each text, or None where it has none."""

    @classmethod
    def of(cls, examples: Sequence[Example], rng: random.Random) -> "Batch":
        references = [rng.choice(example.references or [""]) for example in examples]
        names = dict.fromkeys(name for example in examples for name in example.side)
        side = {name: [example.side.get(name) for example in examples] for name in names}
        prose = [Prose(each.text, _within(each.blocks, each.text)) for each in examples]
        return cls(parse(prose), parse_references(references), side)


def _within(blocks: Sequence[tuple[int, Kind]], text: str) -> tuple[tuple[int, Kind], ...]:
    return tuple(block for block in blocks if block[0] < len(text))


def batches(examples: Iterable[Example], size: int, rng: random.Random) -> Iterator[list[Example]]:
    """Batches of similar length, in random order. Their number depends only on that of examples."""
    remaining = iter(examples)
    while pool := list(islice(remaining, size * _BATCHES_SORTED_TOGETHER)):
        pool.sort(key=lambda example: len(example.text))
        cut = [pool[start : start + size] for start in range(0, len(pool), size)]
        for batch in rng.sample(cut, len(cut)):
            yield rng.sample(batch, len(batch))


def count_vocabulary(examples: Iterable[Example], size: int, generated: int) -> Vocabulary:
    in_texts, in_references = Counter[str](), Counter[str]()
    remaining = iter(examples)
    while batch := list(islice(remaining, 512)):
        in_texts.update(document_frequencies(tokenize([each.text for each in batch])))
        references = [" ".join(each.references) for each in batch]
        in_references.update(document_frequencies(tokenize(references)))
    return Vocabulary.build(in_texts, in_references, size, generated)


def parse_references(references: Sequence[str]) -> Documents:
    """A reference's line breaks always end a sentence."""
    return parse([reference.replace("\n", "\n\n") for reference in references])
