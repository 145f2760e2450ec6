"""Tokens and sentences with their offsets in the source, their language, and the word budget."""

from ray_summ.text.budget import Budget, count_words
from ray_summ.text.documents import Documents, parse

__all__ = ["Budget", "Documents", "count_words", "parse"]
