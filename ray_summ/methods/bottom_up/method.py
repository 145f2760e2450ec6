"""The `bottom-up` method, and `selector`, which runs the same model with no decoder.

After Gehrmann, Deng and Rush 2018, "Bottom-Up Abstractive Summarization": a content selector masks
what a pointer-generator may copy. The paper decodes word by word, as `grounded=false` does here. By
default each step copies a whole or shortened sentence instead: see `grounded_search`.
"""

from typing import Any

import torch

from ray_summ.decoding.copy_mask import MaskedGenerator
from ray_summ.decoding.generation import generate_summaries
from ray_summ.decoding.phrases import phrases
from ray_summ.methods.bottom_up.grounded_search import GroundedSearch
from ray_summ.methods.bottom_up.judging import write
from ray_summ.methods.bottom_up.network import BottomUpModel
from ray_summ.methods.bottom_up.settings import BottomUpSettings, SelectorSettings
from ray_summ.methods.neural import NeuralSummarizer
from ray_summ.nn.threads import one_thread
from ray_summ.summary import Explanation, Summary, assemble_all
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
        return GroundedSearch(self.model, documents, self.settings).summaries(self.name)

    def readable(self, documents: Documents) -> list[bool]:
        if self.model.settings.general and self.settings.grounded:
            return [True] * len(documents.texts)
        return super().readable(documents)

    @one_thread()
    @torch.inference_mode()
    def explain(self, text: str) -> Explanation | None:
        """The selector's scores, and the decoder's attention as it writes the first line."""
        documents = parse([text])
        if not (self.settings.grounded and len(documents.ids) and self.readable(documents)[0]):
            return None
        search = GroundedSearch(self.model, documents, self.settings)
        words = list(zip(documents.starts.tolist(), documents.ends.tolist(), strict=True))
        scores = search.selection.copied.sigmoid().tolist()
        if not (lines := search.choose()[0][:1]):
            return Explanation(words, scores, [], [], [])
        _, output, (tokens,), (places,) = write(self.model, documents, search.selection, lines)
        sources = [words[token] for token in tokens]
        steps = [text[slice(*sources[place])] for place in places if place >= 0]
        attention = output.attention[0, : len(steps)].tolist()
        return Explanation(words, scores, sources, steps, attention)


class SelectorMethod(NeuralSummarizer[SelectorSettings, BottomUpModel]):
    """The default model's selector with no decoder: its best whole sentences, or its phrases."""

    def decode(self, documents: Documents) -> list[Summary]:
        settings = self.settings
        if settings.unit == "phrases":
            copied = self.model.select(documents).copied
            chosen = phrases(documents, copied, settings.threshold, Budget.of(settings))
            return assemble_all(documents.texts, chosen, self.name)
        limits = settings.model_dump(include={"max_words", "max_sentences"})
        whole = BottomUpSettings(**limits, shorten_sentences=False, decoder_weight=0)
        return GroundedSearch(self.model, documents, whole).summaries(self.name)

    def readable(self, documents: Documents) -> list[bool]:
        return (
            [True] * len(documents.texts)
            if self.model.settings.general
            else super().readable(documents)
        )
