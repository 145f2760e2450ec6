"""The label that a line may open on, as in "Ann Lee: Good morning".

A label is all the tokens up to the first colon, if that comes soon enough. How soon, and which
colons count, depends on what the caller looks for; the kinds are listed here.
"""

from typing import Literal, NamedTuple

import numpy as np

from ray_summ.arrays import Bools, Ints, next_marked
from ray_summ.text.tokens import TOUCHING, Tokens


class LabelKind(NamedTuple):
    max_tokens: int
    """The longest label, with its colon."""
    colon: Literal["not in a URL", "before a space"]


NEW_TURN = LabelKind(4, "not in a URL")
"""Keeps a line apart from the one above. It is short, as wrapped prose has early colons too."""
SPEAKER = LabelKind(24, "before a space")
"""It may hold a job title or a time. Long is safe, as only labels that recur make a dialogue."""


class Labels(NamedTuple):
    """Arrays have one entry for each line that was searched."""

    found: Bools
    ends: Ints
    """The token after the colon. It has no meaning where no label was found."""


def find_labels(tokens: Tokens, starts: Ints, ends: Ints, kind: LabelKind) -> Labels:
    """The labels of the lines or sentences that run from the tokens `starts` up to `ends`."""
    colons = tokens.among({":"})
    if kind.colon == "not in a URL":
        colons &= ~np.roll(tokens.among({"/"}), -1)
    else:
        colons[:-1] &= tokens.gaps[1:] > TOUCHING
    after = next_marked(colons, starts) + 1
    return Labels(after <= np.minimum(starts + kind.max_tokens, ends), after)
