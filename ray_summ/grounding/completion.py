"""Makes the sentences that a method has chosen safe to copy, and finds a line where none fits."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from ray_summ.arrays import Ints
from ray_summ.grounding.compressions import (
    Compression,
    Compressions,
    opening,
    title,
    title_words,
    whole,
)
from ray_summ.grounding.context import NONE, Context
from ray_summ.text import Budget, Documents
from ray_summ.text.documents import Span
from ray_summ.text.duplicates import distinct

Line = Sequence[Span]
"""What a summary keeps of one sentence."""

# The line that stands in for a summary comes from one of the first so many statements.
_TRIES = 3
_CUTS, _LEAST_CHANCE, _MOST_RISK = 10, 0.5, 0.7
# The longest compression is taken, unless a shorter one is safer by a nat for so many words.
_WORDS_A_NAT = 8
# With more room than this, a sentence's first words say more than a title does.
_LONGEST_FOR_A_TITLE = 40


def complete(
    context: Context,
    row: int,
    chosen: Sequence[int],
    budget: Budget,
    spares: Iterable[int] = (),
    shortened: dict[int, Line] | None = None,
    insist: bool = False,
) -> list[Line]:
    """One text's lines, in order: the `chosen` sentences, best first, each with all that it needs.

    One for whose passage there is no room is left out, and `spares` take what room is left.
    `shortened` has the lines of those that the method has cut. `insist` is for a method that has
    learned what matters: its best sentence may then be the whole summary, even if it leans.
    """
    documents, shortened = context.documents, shortened or {}
    lines: dict[int, Line] = {}
    first, end = documents.text_tokens[row : row + 2]

    def words_of(sentence: int, joining: Sequence[int]) -> int:
        line = shortened.get(sentence) or documents.line(sentence)
        # The next sentence of a turn does not pay for the speaker's label again.
        goes_on = sentence - 1 in lines or sentence - 1 in joining
        if goes_on and line[0][0] < documents.sentence_span(sentence)[0]:
            line = line[1:]
        edges = first + np.searchsorted(documents.starts[first:end], line)
        # The first word counts even if it has lost the space before it.
        glued = not documents.word_starts[edges[0, 0]]
        return glued + int(sum(documents.word_starts[a:b].sum() for a, b in edges.tolist()))

    def add(sentence: int) -> bool:
        nonlocal budget
        passage = context.passage(sentence, lines)
        if passage is None or not budget.allows(len(lines) + len(passage)):
            return False
        if not budget.fits(words := sum(words_of(member, passage) for member in passage)):
            return False
        lines.update({each: shortened.get(each) or documents.line(each) for each in passage})
        budget = budget.after(words)
        return True

    for sentence in chosen:
        add(sentence)
    for sentence in distinct(documents, chain([*lines], spares)):
        if lines and (budget.nearly_full or not budget.allows(len(lines) + 1)):
            break
        if budget.fits(documents.sentence_words[sentence]):
            add(sentence)
    if insist and not lines:
        # With no line above it, a sentence that only leans cannot be taken to mean the wrong one.
        alone = (
            each for each in chosen if context.asserted[each] and budget.fits(words_of(each, ()))
        )
        lines = {each: shortened.get(each) or documents.line(each) for each in islice(alone, 1)}
    return [lines[sentence] for sentence in sorted(lines)] or only_line(context, row, budget)


def by_sentence(documents: Documents, row: int, lines: Iterable[Line]) -> dict[int, Line]:
    """The lines of one text, each under the sentence that it comes from."""
    own = documents.sentences_of(row)
    starts = documents.starts[documents.sentence_tokens[own.start : own.stop]]
    return {own[np.searchsorted(starts, line[-1][0], "right") - 1]: line for line in lines}


def only_line(context: Context, row: int, budget: Budget) -> list[Line]:
    """For a text with no sentence that fits: an early one shortened, a title, or opening words."""
    documents, own = context.documents, np.array(context.documents.sentences_of(row))
    alone = (context.needs[own] == NONE).all(1)
    prose = ~documents.shows_code[own] & ~documents.borrowed[own]
    rank = 8 * prose + 4 * context.asserted[own] + 2 * context.statements[own] + alone
    sentences = own[rank == rank.max()][:_TRIES]
    found = chain(
        (each for each in [whole(documents, sentences[0])] if budget.fits(each.words)),
        _shortened(context, sentences, budget) if context.english[own[0]] else (),
        opening(documents, sentences[0], budget.room),
    )
    return next(([compression.line(documents)] for compression in found), [])


def _shortened(context: Context, sentences: Ints, budget: Budget) -> Iterator[Compression]:
    from ray_summ.grounding.cuts import find_spans  # It imports torch.

    documents = context.documents
    cuts, titles = find_spans(documents, sentences, np.ones(len(sentences), bool))
    table = Compressions(documents, sentences, cuts, _CUTS, _LEAST_CHANCE)
    sound = budget.fits(table.words) & (table.risks < _MOST_RISK) & context.whole[sentences, None]
    lengths = title_words(documents, titles, budget.room)
    for row, sentence in enumerate(sentences.tolist()):
        titled = np.isfinite(lengths[row]) & (budget.room <= _LONGEST_FOR_A_TITLE)
        if sound[row].any():
            worth = np.where(
                sound[row], table.words[row] - _WORDS_A_NAT * table.risks[row], -np.inf
            )
            yield table.get(row, int(worth.argmax()))
        elif titled.any():
            # A sentence's subject comes early.
            worth = np.where(titled, lengths[row] - titles.starts[row], -np.inf)
            yield title(sentence, titles, lengths, row, int(worth.argmax()))
