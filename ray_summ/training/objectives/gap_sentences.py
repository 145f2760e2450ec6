"""Examples without references: a text's most telling sentences are cut out, to be written back.

Zhang, Zhao, Saleh and Liu 2020, "PEGASUS: Pre-training with Extracted Gap-sentences for
Abstractive Summarization". These are its independently scored principal sentences.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from ray_summ.arrays import Floats, owners, sums
from ray_summ.settings import Settings
from ray_summ.text import Documents, parse
from ray_summ.text.ngrams import Ngrams
from ray_summ.training.examples import Example
from ray_summ.training.objectives.references import References

MASK = "▮"
"""A symbol is a token of its own, so it enters the vocabulary as any common word does."""

_TEXTS_AT_ONCE = 128


class GapSettings(Settings):
    gap_share: float = Field(0.3, gt=0, lt=1)
    """The share of a text's sentences that are cut out."""


class GapSentences(References[GapSettings]):
    needs_references = False
    needs_generator = True
    usable_row = "a text of two sentences or more"

    def examples(self, rows: Sequence[Example]) -> Iterator[Example]:
        return gap_examples([row.text for row in rows], self.settings.gap_share)


def gap_examples(texts: Sequence[str], share: float) -> Iterator[Example]:
    """Each text with a mask for each gap, and the gaps in order, one a line.

    At least one sentence goes and one stays, so a text of one sentence gives no example.
    """
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        documents = parse(texts[start : start + _TEXTS_AT_ONCE])
        scores = against_the_rest(documents)
        for row, text in enumerate(documents.texts):
            own = documents.sentences_of(row)
            if len(own) < 2:
                continue
            count = min(max(round(share * len(own)), 1), len(own) - 1)
            best = np.argsort(-scores[own.start : own.stop], kind="stable")[:count]
            cuts = [at for gap in np.sort(best) for at in documents.sentence_span(own[gap])]
            parts = [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
            target = "\n".join(" ".join(gap.split()) for gap in parts[1::2])
            yield Example(MASK.join(parts[::2]), [target])


def against_the_rest(documents: Documents) -> Floats:
    """Each sentence's ROUGE-1 F against the other sentences of its text."""
    ngrams = Ngrams.of(documents)
    words, sentences = ngrams.unigrams, owners(documents.sentence_tokens)
    pairs, inside = np.unique((sentences * len(words) + words)[ngrams.scored], return_counts=True)
    sentence, word = np.divmod(pairs, len(words))
    shared = np.minimum(inside, np.bincount(words[ngrams.scored])[word] - inside)
    hits = np.bincount(sentence, shared, len(documents.sentence_tokens) - 1)
    lengths = sums(ngrams.scored, documents.text_tokens)[owners(documents.text_sentences)]
    return 2 * hits / np.maximum(lengths, 1)
