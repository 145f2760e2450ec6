"""The `bottom-up` method, and `selector`, which runs the same model with no decoder.

After Gehrmann, Deng and Rush 2018, "Bottom-Up Abstractive Summarization": a content selector masks
what a pointer-generator may copy. The paper decodes word by word, as `grounded=false` does here. By
default each step copies a whole or shortened sentence instead: see `grounded_search`.
"""

from typing import Any

import numpy as np
import torch

from ray_summ.decoding.copy_mask import MaskedGenerator
from ray_summ.decoding.generation import generate_summaries
from ray_summ.decoding.phrases import phrases
from ray_summ.methods.bottom_up.grounded_search import GroundedSearch
from ray_summ.methods.bottom_up.network import SENTENCE_ACTIONS, BottomUpModel
from ray_summ.methods.bottom_up.settings import BottomUpSettings, SelectorSettings
from ray_summ.methods.neural import NeuralSummarizer
from ray_summ.nn.copying import Target
from ray_summ.nn.threads import one_thread
from ray_summ.summary import Explanation, Summary, assemble_all, join_spans
from ray_summ.text import Budget, Documents, parse


class BottomUp(NeuralSummarizer[BottomUpSettings, BottomUpModel]):
    """The selector masks what the pointer-generator may copy."""

    writes_words = True
    batch_characters = 400_000

    def __init__(self, settings: BottomUpSettings, *models: Any, **named: Any) -> None:
        super().__init__(settings, *models, **named)
        if not settings.grounded:
            # Every step reads each word's state and scores the vocabulary: keep both in cache.
            self.batch_characters //= 8

    def lower_precision(self, dtype: torch.dtype) -> None:
        if self.settings.grounded or self.settings.precision != "auto":
            self.model.to(dtype)
        else:
            # Over many steps, rounding anything else changes the words.
            self.model.decoder.lower_rare_words(dtype)

    def decode(self, documents: Documents) -> list[Summary]:
        if not self.settings.grounded:
            generator = MaskedGenerator(self.model.generator(), self.settings, self.selector)
            return generate_summaries(generator, documents, self.settings, self.name)
        return assemble_all(documents.texts, self._grounded(documents).summaries(), self.name)

    @one_thread()
    @torch.inference_mode()
    def explain(self, text: str) -> Explanation | None:
        documents = parse([text])
        if not (self.settings.grounded and len(documents.ids) and self.readable(documents)[0]):
            return None
        search = self._grounded(documents)
        (compressions,) = search.choose()
        slots = np.array(
            [[compression.slot + SENTENCE_ACTIONS for compression in compressions]], np.int64
        )
        previous = Target.of(slots, self.model.like).previous
        attention = self.model.decoder.teach(search.memory, previous, SENTENCE_ACTIONS).attention
        real = search.candidates.real[0]
        return Explanation(
            words=list(zip(documents.starts.tolist(), documents.ends.tolist(), strict=True)),
            scores=search.selection.copied.sigmoid().tolist(),
            sources=[documents.sentence_span(s) for s in search.candidates.sentences[0, real]],
            steps=[
                join_spans(text, *search.spans(0, [compression])) for compression in compressions
            ],
            attention=attention[0, : len(compressions), : real.sum()].tolist(),
        )

    def _grounded(self, documents: Documents) -> GroundedSearch:
        return GroundedSearch(self.model, documents, self.model.select(documents), self.settings)


class SelectorMethod(NeuralSummarizer[SelectorSettings, BottomUpModel]):
    """The default model's selector with no decoder: its best whole sentences, or its phrases."""

    def decode(self, documents: Documents) -> list[Summary]:
        selection, settings = self.model.select(documents), self.settings
        if settings.unit == "phrases":
            chosen = phrases(documents, selection.copied, settings.threshold, Budget.of(settings))
        else:
            whole = BottomUpSettings(
                max_words=settings.max_words, shorten_sentences=False, decoder_weight=0
            )
            chosen = GroundedSearch(self.model, documents, selection, whole).summaries()
        return assemble_all(documents.texts, chosen, self.name)
