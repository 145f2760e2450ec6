"""The base of the methods whose network writes a summary word by word."""

from typing import TypeVar

import torch

from ray_summ.decoding.beam import Rule
from ray_summ.decoding.generation import Generator, generate_summaries
from ray_summ.decoding.settings import SearchSettings
from ray_summ.methods.neural import NeuralSummarizer
from ray_summ.nn.model import Model
from ray_summ.summary import Summary
from ray_summ.text import Documents, parse

S = TypeVar("S", bound=SearchSettings)
M = TypeVar("M", bound=Model)

# A search's memory grows with its texts' number, since each is cut off and has a whole vocabulary.
# On a GPU, `has_room` already bounds that number.
_TEXTS_ON_A_CPU = 32


class WordByWord(NeuralSummarizer[S, M]):
    writes_words = True

    def lower_precision(self, dtype: torch.dtype) -> None:
        if self.settings.precision != "auto":
            self.model.to(dtype)
        elif layer := self.model.vocabulary_layer():
            layer.to(dtype)

    def decode(self, documents: Documents) -> list[Summary]:
        texts, size = documents.texts, _TEXTS_ON_A_CPU
        if len(texts) <= size or not self._on_cpu:
            return self.write(documents)
        parts = (parse(texts[start : start + size]) for start in range(0, len(texts), size))
        return [summary for part in parts for summary in self.write(part)]

    def write(self, documents: Documents) -> list[Summary]:
        rules = self.rules(documents)
        return generate_summaries(self.generator(), documents, self.settings, self.name, rules)

    def generator(self) -> Generator:
        return self.model.generator()

    def rules(self, documents: Documents) -> list[Rule]:
        """Masks and rewards of its own, beside those that the settings ask for."""
        return []
