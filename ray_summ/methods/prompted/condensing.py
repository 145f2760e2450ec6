"""Fits a text to a model's window by keeping the sentences that the selector scores best."""

from collections.abc import Callable

import numpy as np
import torch

from ray_summ.arrays import Floats
from ray_summ.methods.bottom_up.expected_rouge import Predictions
from ray_summ.methods.bottom_up.network import BottomUpModel
from ray_summ.text import Documents, count_words

CountTokens = Callable[[list[str]], list[int]]


@torch.inference_mode()
def condense(
    documents: Documents, selector: BottomUpModel, count: CountTokens, room: int
) -> list[str]:
    """Each text as it is if it has at most `room` tokens, or else its best sentences, in order."""
    scores = Predictions.of(selector.select(documents)).sentence_scores(documents)
    # A word is at least one token, so a book need not be tokenised to see that it is too long.
    return [
        text
        if words <= room and count([text])[0] <= room
        else _best_sentences(documents, row, scores, count, room)
        for row, (text, words) in enumerate(
            zip(documents.texts, count_words(documents), strict=True)
        )
    ]


def _best_sentences(
    documents: Documents, row: int, scores: Floats, count: CountTokens, room: int
) -> str:
    numbers, text = np.array(documents.sentences_of(row)), documents.texts[row]
    best: dict[str, int] = {}
    for number in numbers[np.argsort(-scores[numbers], kind="stable")].tolist():
        # With the space before it, which changes the first word's tokens.
        words = text[slice(*documents.sentence_span(number))].split()
        best.setdefault(" " + " ".join(words), number)
        if len(best) == room:
            break
    kept: list[str] = []
    for sentence, size in zip(best, count(list(best)), strict=True):
        # The very best is kept even if it is too long, as a text without stops may be.
        if size <= room or not kept:
            kept.append(sentence)
            room -= size
    return "".join(sorted(kept, key=best.__getitem__)).lstrip()
