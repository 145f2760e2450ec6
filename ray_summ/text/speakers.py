"""Who says each sentence of a transcript, an interview or a chat, as in "Ann Lee: Good morning"."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Ints, next_marked, owners, sums
from ray_summ.text.characters import LETTER
from ray_summ.text.english import may_be_finite
from ray_summ.text.line_labels import SPEAKER, find_labels
from ray_summ.text.tokens import NEW_LINE, NEW_PARAGRAPH, Tokens, words

# Beside its capitals and brackets, a label has at most this many words, as "Ann de la Rue" has.
_SMALL_WORDS = 2
# A dialogue has at least this many turns by speakers who speak twice.
_LEAST_TURNS = 4
# It may stand under this many lines of title and introduction.
_LINES_ABOVE = 6
# Labels that recur and name nobody.
_FIELDS = words(
    "from to cc bcc subject date sent re note notes photo image picture caption credit source "
    "read related watch see update step tip example figure table warning importance attachments "
    "pros cons rating price time serves ingredients method"
)


def find_speakers(tokens: Tokens, sentence_tokens: Ints, in_turn: Bools) -> Ints:
    """(2, sentences) the first token of each one's label, and that after its colon.

    A sentence with no speaker gets an empty label at its own start. `in_turn` marks the sentences
    whose format says that they are a speaker's; in other texts, labels that recur tell.
    """
    firsts = sentence_tokens[:-1]
    labels = np.stack([firsts, firsts])
    lines = np.flatnonzero(tokens.gaps[firsts] >= NEW_LINE)
    starts = firsts[lines]
    labelled, ends = find_labels(tokens, starts, sentence_tokens[lines + 1], SPEAKER)
    bounds = np.searchsorted(starts, tokens.text_tokens)
    for text in np.flatnonzero(sums(labelled, bounds) >= _LEAST_TURNS):
        own = slice(*bounds[text : text + 2])
        rows = np.stack([starts[own], ends[own], labelled[own], tokens.gaps[starts[own]]], 1)
        turns = _turns([_Line.of(tokens, *row) for row in rows.tolist()])
        edges = np.searchsorted(firsts, np.append(starts[own], tokens.text_tokens[text + 1]))
        turn = np.array(turns)[owners(edges)]
        spoken = np.flatnonzero(turn >= 0)
        labels[:, edges[0] + spoken] = starts[own][turn[spoken]], ends[own][turn[spoken]]
    if in_turn.any():
        opening = np.maximum.accumulate(firsts * (tokens.gaps[firsts] == NEW_PARAGRAPH))[in_turn]
        labels[:, in_turn] = opening, next_marked(tokens.among({":"}), opening) + 1
    return labels


class _Line(NamedTuple):
    labelled: bool
    name: tuple[str, ...]
    """Its label's words, less any time or remark in brackets; none if they name no speaker."""
    wordy: bool
    """The label is such as "Ann Lee, head of city roads", which could be a phrase of prose too."""
    after_blank: bool

    @classmethod
    def of(cls, tokens: Tokens, start: int, end: int, has_colon: bool, gap: int) -> "_Line":
        name, small, depth = [], 0, 0
        for at, form in enumerate(tokens.forms_between(start, end) if has_colon else (), start):
            depth += (form in ("(", "[")) - (form in (")", "]"))
            if not depth and tokens.kinds[at] == LETTER:
                name.append(form)
                small += not tokens.capital[at]
        wordy = small > _SMALL_WORDS
        prose = wordy and any(map(may_be_finite, name))  # "There are two reasons:"
        if depth or prose or not _FIELDS.isdisjoint(name[:1]):
            name = []
        return cls(has_colon and not prose, tuple(name), wordy, gap == NEW_PARAGRAPH)


def _turns(lines: list[_Line]) -> list[int]:
    """The line that opens each line's turn, or -1.

    A turn runs on to the next. But after the last, in an article that only quotes an exchange, or
    past a blank line where turns have none, a line with no label may be someone else's.
    """
    uses = Counter(line.name for line in lines if line.name and not line.wordy)
    regular = [at for at, line in enumerate(lines) if uses[line.name] > 1]
    if len(regular) < _LEAST_TURNS:
        return [-1] * len(lines)
    dense = 2 * len(regular) >= len(lines)
    compact = 2 * sum(lines[at].after_blank for at in regular[1:]) < len(regular) - 1
    last = max(at for at, line in enumerate(lines) if uses[line.name])
    span = range(regular[0], last) if regular[0] <= _LINES_ABOVE else range(0)
    turns, running = [], -1
    for at, line in enumerate(lines):
        named = line.name and (dense or not line.wordy)
        if line.labelled or (compact and line.after_blank) or at not in span:
            running = at if named and not line.wordy and at in span else -1
        turns.append(at if named else running)
    return turns
