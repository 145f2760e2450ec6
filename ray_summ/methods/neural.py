"""The base of the trained methods: runs a model on its device, on the texts that it can read."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Generic, TypeVar

import torch

from ray_summ.arrays import sums
from ray_summ.decoding.copy_mask import ContentSelector
from ray_summ.nn.devices import choose_device, choose_dtype
from ray_summ.nn.model import Model
from ray_summ.nn.settings import NeuralSettings
from ray_summ.nn.threads import one_thread
from ray_summ.nn.vocabulary import UNKNOWN
from ray_summ.settings import in_brackets
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary
from ray_summ.system.memory import release_memory, reserved_heap
from ray_summ.text import Documents
from ray_summ.text.language import is_readable
from ray_summ.training.objectives.base import Objective

S = TypeVar("S", bound=NeuralSettings)
M = TypeVar("M", bound=Model)

# The share of a text's words that the vocabulary must have. Low enough for English jargon; other
# languages in Latin letters share little more than names and short words with it.
_KNOWN_WORD_SHARE = 0.65
_BATCHES_BETWEEN_RELEASES = 48
# A GPU's batch is large, and its memory is shared with other actors. So padding counts too, and so
# does the number of texts: in a search, even the shortest has scores for a whole vocabulary.
_GPU_CHARACTERS, _GPU_TEXTS = 2_000_000, 512


class NeuralSummarizer(Summarizer[S], Generic[S, M]):
    """Subclass it as `NeuralSummarizer[YourSettings, YourModel]`, and write `decode`."""

    objective: ClassVar[type[Objective] | str] = "references"
    """What trains the network, as a class or by name, unless a config names another."""
    training_defaults: ClassVar[Mapping[str, Any]] = {}
    """Where it needs other training settings than the usual ones."""
    writes_words: ClassVar[bool] = False
    """Whether the model's `generator` can write a summary word by word."""
    batch_characters = 250_000

    @one_thread()
    def __init__(
        self, settings: S, model: M, fallback: Summarizer | None = None, selector: Any = None
    ) -> None:
        """Moves and freezes `model`. Texts in a language that it does not know go to `fallback`.

        `selector` is the loaded content selector, if the settings name one.
        """
        super().__init__(settings)
        device = choose_device(settings.device)
        self.model = model.eval().requires_grad_(False).to(device)
        self.lower_precision(choose_dtype(settings.precision, device))
        self.fallback = fallback
        self.selector: ContentSelector | None = selector and selector.eval().to(device)
        self._batches_done = 0
        self._on_cpu = device.type == "cpu"

    @classmethod
    def network_class(cls) -> type[Model]:
        return in_brackets(cls, Model)

    def lower_precision(self, dtype: torch.dtype) -> None:
        self.model.to(dtype)

    @abstractmethod
    def decode(self, documents: Documents) -> list[Summary]:
        """As `shorten`, for texts that the model can read."""

    def has_room(self, texts: int, characters: int, length: int) -> bool:
        if self._on_cpu:
            return super().has_room(texts, characters, length)
        return texts < _GPU_TEXTS and (texts + 1) * length <= _GPU_CHARACTERS

    def workspace(self, batches: int) -> AbstractContextManager[None]:
        return reserved_heap() if batches > 1 else nullcontext()

    @one_thread()
    @torch.inference_mode()
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        self._batches_done += 1
        if self._batches_done % _BATCHES_BETWEEN_RELEASES == 0:
            release_memory()
        return self.decode(documents)

    def summarize_batch(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        readable = self.readable(documents)
        if self.fallback is None or all(readable):
            return super().summarize_batch(documents, queries)
        ours, theirs = (
            documents.subset(row for row, known in enumerate(readable) if known == wanted)
            for wanted in (True, False)
        )
        decoded = iter(super().summarize_batch(ours, [None] * len(ours.texts)))
        others = iter(self.fallback.summarize_batch(theirs, [None] * len(theirs.texts)))
        return [next(decoded if known else others) for known in readable]

    def readable(self, documents: Documents) -> list[bool]:
        """Whether the model knows enough of each text's words."""
        words = documents.words()
        known = words & (self.model.vocabulary.encode(documents) != UNKNOWN)
        bounds = documents.text_tokens
        return is_readable(sums(known, bounds), sums(words, bounds), _KNOWN_WORD_SHARE).tolist()
