"""Tokens and sentences with their offsets in the source. Start at `documents`.

Three decisions that many methods share are each made in one module: `budget` counts words and says
what fits, `language` says what is English or readable, and `line_labels` finds a "label:".
"""

from ray_summ.text.budget import Budget, count_words
from ray_summ.text.documents import Documents, parse

__all__ = ["Budget", "Documents", "count_words", "parse"]
