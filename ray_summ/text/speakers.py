"""Who says each sentence of a transcript, an interview or a chat, as in "Ann Lee: Good morning"."""

from collections import Counter

import numpy as np

from ray_summ.arrays import Ints, owners, sums
from ray_summ.text.characters import LETTER
from ray_summ.text.language import words
from ray_summ.text.tokens import NEW_LINE, TOUCHING, Tokens

_LONGEST_LABEL = 24
# Beside its capitals and brackets, a label has at most this many words, as "Ann de la Rue" has.
_SMALL_WORDS = 2
# A dialogue has at least this many turns by speakers who speak twice.
_LEAST_TURNS = 4
# It may stand under this many lines of title and introduction.
_LINES_ABOVE = 6
# Labels that recur and name nobody.
_FIELDS = words(
    "from to cc bcc subject date sent re note notes photo image picture caption credit source "
    "read related watch see update step tip example figure table warning"
)


def find_speakers(tokens: Tokens, sentence_tokens: Ints) -> Ints:
    """(2, sentences) the first token of each one's label, and that after its colon.

    A sentence with no speaker gets an empty label at its own start.
    """
    firsts = sentence_tokens[:-1]
    labels = np.stack([firsts, firsts])
    lines = np.flatnonzero(tokens.gaps[firsts] >= NEW_LINE)
    starts = firsts[lines]
    spaced = np.append(tokens.gaps[1:] > TOUCHING, True)
    colons = np.append(np.flatnonzero(tokens.among({":"}) & spaced), len(spaced))
    ends = colons[np.searchsorted(colons, starts)] + 1
    near = (ends <= sentence_tokens[lines + 1]) & (ends - starts <= _LONGEST_LABEL)
    bounds = np.searchsorted(starts, tokens.text_tokens)
    for text in np.flatnonzero(sums(near, bounds) >= _LEAST_TURNS):
        own = slice(*bounds[text : text + 2])
        rows = np.stack([starts[own], ends[own], near[own]], 1).tolist()
        names = [_name(tokens, start, end) if labelled else () for start, end, labelled in rows]
        edges = np.searchsorted(firsts, np.append(starts[own], tokens.text_tokens[text + 1]))
        turn = _turn_of_each_line(names)[owners(edges)]
        spoken = np.flatnonzero(turn >= 0)
        labels[:, edges[0] + spoken] = starts[own][turn[spoken]], ends[own][turn[spoken]]
    return labels


def _name(tokens: Tokens, start: int, end: int) -> tuple[str, ...]:
    """A label's words, less any time or remark in brackets; none if it is no speaker's."""
    name, small, depth = [], 0, 0
    for at, form in enumerate(tokens.forms_between(start, end), start):
        depth += (form in ("(", "[")) - (form in (")", "]"))
        if not depth and tokens.kinds[at] == LETTER:
            name.append(form)
            small += not tokens.capital[at]
    return () if depth or small > _SMALL_WORDS or not _FIELDS.isdisjoint(name[:1]) else tuple(name)


def _turn_of_each_line(names: list[tuple[str, ...]]) -> Ints:
    """The line that opens each line's turn, or -1.

    A turn runs on to the next. But after the last, or in an article that only quotes an exchange,
    a line with no label may be the author's.
    """
    counts, index = Counter(filter(None, names)), np.arange(len(names))
    uses = np.array([counts[name] for name in names])
    regular = np.flatnonzero(uses > 1)
    if len(regular) < _LEAST_TURNS:
        return np.full(len(names), -1)
    turn = np.maximum.accumulate(np.where(uses > 0, index, -1))
    runs_on = (regular[0] <= _LINES_ABOVE) & (regular[0] < index) & (index < turn[-1])
    return np.where((uses > 0) | runs_on, turn, -1)
