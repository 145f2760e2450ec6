"""What the training loop and the model folder need of a network."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from torch import Tensor, nn

from ray_summ.neural.settings import ModelSettings
from ray_summ.neural.vocabulary import Vocabulary
from ray_summ.text import Documents

M = TypeVar("M", bound=ModelSettings)


class Model(nn.Module, ABC, Generic[M]):
    def __init__(self, settings: M, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings = settings
        self.vocabulary = vocabulary
        self.generated = min(settings.generated, len(vocabulary))

    @abstractmethod
    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        """The named losses of a batch, which training adds up. No text or reference is empty."""

    def word_tables(self) -> list[nn.Embedding]:
        """The tables that pretrained embeddings may start."""
        tables = (module for module in self.modules() if isinstance(module, nn.Embedding))
        return [table for table in tables if table.num_embeddings == len(self.vocabulary)]

    def tuned_weights(self) -> Tensor | None:
        """A small buffer that training ends by tuning for ROUGE on the validation data."""
        return None

    def on_progress(self, progress: float) -> None:
        """Called before each step with the share of training that is done."""

    @property
    def like(self) -> Tensor:
        """A tensor with the network's device and type."""
        return next(self.parameters())
