"""Sentences and tokens, each with its offsets in the source."""

from ray_summ.text.documents import Documents, count_words, parse

__all__ = ["Documents", "count_words", "parse"]
