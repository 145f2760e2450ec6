"""The typed blocks that every format is read into."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from ray_summ.errors import UserError
from ray_summ.text.markup.runs import Run

UNCHECKED = "[ ] "
"""An empty box. Without it, "Tests pass" would read as a fact."""


class Kind(IntEnum):
    PARAGRAPH = 0
    """Plain text is one of these, whatever lines it has."""
    HEADING = 1
    LIST_ITEM = 2
    """Without its bullet or number."""
    QUOTATION = 3
    """Someone else's words, with no marks of their own around them."""
    TURN = 4
    """What one speaker says, after a label with no other colon: "Ann Lee: Good morning".

    It has no blank line.
    """
    CODE = 5
    TABLE = 6
    BOILERPLATE = 7

    @property
    def is_prose(self) -> bool:
        return self < Kind.CODE

    @property
    def is_body(self) -> bool:
        return self.is_prose and self != Kind.HEADING


class Block(NamedTuple):
    kind: Kind
    runs: Sequence[Run]
    """Its plain text. A line break may be a wrap or may end a sentence, as in plain text."""

    @property
    def text(self) -> str:
        return "".join([run.text for run in self.runs])


def prose_of(blocks: Iterable[Block]) -> str:
    return "\n\n".join([block.text for block in blocks if block.kind.is_prose])


class UnreadableText(UserError):  # noqa: N818
    """One text cannot be summarized. The message is its row's error, and quotes none of it."""
