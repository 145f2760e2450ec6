"""What makes a cut illegal, whoever proposes it.

`token_cuts` proposes cuts from punctuation and word lists, and `parse_cuts` from a dependency
parse. Both keep to these rules:

- A cut neither starts nor ends inside a quotation or brackets: `cut_points`.
- It drops no negation, condition, hedge or attribution: `Guards.may_drop`. For a trailing clause,
  which makes a claim of its own, `token_cuts` has narrower tests instead.
- Under a negation, a condition or a comparison, it drops no modifier: `Guards.limits_claim`.

Each adds the words that its own kinds of cut could get wrong. Numbers have no rule here, as the
two differ: `parse_cuts` keeps what qualifies a figure, and `token_cuts` only keeps a range whole.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ray_summ.text import english
from ray_summ.text.tokens import words

_NEGATIONS_AND_CONDITIONS = english.NEGATIONS | english.CONDITIONS
_RESTRICTIONS = words("only subject")
_ATTRIBUTIONS = words(
    "said says say told according alleged claim claims claimed believe believes believed"
)
_COMPARISONS = words("only least than first second third every always ever too either")


class Guards(NamedTuple):
    """Sets of lower-case words."""

    protected: frozenset[str]
    """They bear on the rest of their sentence."""
    limiting: frozenset[str]
    """In their scope a modifier narrows the claim, so the sentence claims more without it."""

    def may_drop(self, dropped: Iterable[str]) -> bool:
        return self.protected.isdisjoint(dropped)

    def limits_claim(self, clause: Iterable[str]) -> bool:
        """As "not" does in "He did not resign because of the money"."""
        return not self.limiting.isdisjoint(clause)

    def extended(self, protected: Iterable[str], limiting: Iterable[str]) -> "Guards":
        return Guards(self.protected.union(protected), self.limiting.union(limiting))


GUARDS = Guards(
    protected=_NEGATIONS_AND_CONDITIONS | _RESTRICTIONS | english.HEDGES | _ATTRIBUTIONS,
    limiting=_NEGATIONS_AND_CONDITIONS | _COMPARISONS,
)


def cut_points(enclosed: Sequence[int], start: int, end: int) -> list[int]:
    """The tokens from `start` up to `end` at which a cut may start or end.

    `enclosed` is true for the tokens in a quotation or brackets, which stay or go as a whole.
    """
    return [at for at in range(start, end) if not enclosed[at]]
