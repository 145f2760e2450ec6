"""What the training loop and the model folder need of a network."""

from abc import ABC
from collections.abc import Mapping
from typing import Any, Generic, Self, TypeVar

from torch import Tensor, nn

from ray_summ.errors import UserError
from ray_summ.nn.settings import ModelSettings
from ray_summ.nn.vocabulary import Vocabulary
from ray_summ.settings import in_brackets
from ray_summ.text import Documents

M = TypeVar("M", bound=ModelSettings)


class Model(nn.Module, ABC, Generic[M]):
    """Subclass it as `Model[YourSettings]`. The settings are the `model` of a training config."""

    def __init__(self, settings: M, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings = settings
        self.vocabulary = vocabulary
        self.generated = min(settings.generated, len(vocabulary))

    @classmethod
    def settings_class(cls) -> type[ModelSettings]:
        return in_brackets(cls, ModelSettings)

    @classmethod
    def build(cls, settings: Mapping[str, Any], vocabulary: Vocabulary) -> Self:
        return cls(cls.settings_class().parse(settings), vocabulary)  # type: ignore[arg-type]

    def forward(self, documents: Documents, references: Documents) -> dict[str, Tensor]:
        """The named losses under the `references` objective. No text or reference is empty."""
        raise UserError(f"{type(self).__name__} has no `forward`: train it on another objective.")

    def generator(self) -> Any:
        """For a network that writes words: the `decoding.generation.Generator` that does."""
        return self

    def word_tables(self) -> list[nn.Embedding]:
        """The tables that pretrained embeddings may start."""
        tables = (module for module in self.modules() if isinstance(module, nn.Embedding))
        return [table for table in tables if table.num_embeddings == len(self.vocabulary)]

    def vocabulary_layer(self) -> nn.Module | None:
        """The layer that scores every word, which `precision: auto` may then keep in bfloat16.

        The network must give it inputs of its own type.
        """
        return None

    def tuned_weights(self) -> Tensor | None:
        """A small buffer that training ends by tuning for ROUGE on the validation data."""
        return None

    def on_progress(self, progress: float) -> None:
        """Called before each step with the share of training that is done."""

    @property
    def like(self) -> Tensor:
        """A tensor with the network's device and type."""
        return next(self.parameters())
