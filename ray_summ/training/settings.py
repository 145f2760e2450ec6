"""The training command's options, and what its --config file holds. Imports no torch."""

from pathlib import Path
from typing import Any

from pydantic import Field

from ray_summ.settings import ReadsTexts, Settings


class TrainingSettings(Settings):
    """The config may also hold the settings of its objective."""

    objective: str = "references"
    """What the network learns: a name in `objectives/__init__.py`, or package.module:Class."""
    epochs: int = Field(6, ge=1)
    """The most passes over the data."""
    batch_size: int = Field(32, ge=1)
    """Documents in one step of one worker."""
    learning_rate: float = Field(3e-3, gt=0)
    """AdamW's peak rate. It falls to zero as the epochs or the time run out."""
    muon_rate: float = Field(0, ge=0)
    """Above zero, Muon trains the hidden layers' matrices, at this peak rate."""
    weight_decay: float = Field(0.05, ge=0)
    gradient_norm: float = Field(2.0, gt=0)
    """Gradients are clipped to this norm."""
    document_characters: int = Field(12_000, ge=100)
    """Training reads this much of each text, which bounds a step's memory."""
    validate_every: int = Field(20_000, ge=1)
    """Documents between validations."""
    validation_rows: int = Field(1_000, ge=1)
    """The most validation rows that are scored."""
    patience: int = Field(6, ge=1)
    """Training stops after this many validations without a better ROUGE."""
    embeddings: str | None = None
    """A Hugging Face model whose word-piece table starts the embeddings."""
    vectors: str | None = None
    """An installed spaCy pipeline whose word vectors start them, alone or with that table."""
    freeze_embeddings: bool = False
    """Keep them as they start. Otherwise a few epochs learn rare words' documents by heart."""
    seed: int = 0
    model: dict[str, Any] = Field(default_factory=dict)
    """The network's settings."""
    summarize: dict[str, Any] = Field(default_factory=dict)
    """The method's settings for validation, such as max_words."""


def as_config(*parts: Settings) -> dict[str, Any]:
    """The loop's settings and its objective's, side by side as a config has them."""
    return {key: value for part in parts for key, value in part.model_dump(mode="json").items()}


class TrainJob(ReadsTexts):
    input: str
    """The training corpus, with texts and references: a local path or s3:// URI."""
    output: str
    """The model folder to write. A rerun with the same folder resumes."""
    method: str = "bottom-up"
    """The method to train, or package.module:Class for your own."""
    validation: str | None = None
    """The validation corpus. Without one, a share of the input is held out."""
    model: str | None = None
    """A model folder to start from, or `shipped`."""
    text_column: str = "text"
    """The column that holds the texts."""
    reference_column: str = "reference"
    """The column that holds a summary, or a list of them, for each text."""
    max_minutes: float | None = Field(None, gt=0)
    """The time budget for training steps, summed over reruns."""
    config: Path | None = None
    """A YAML file of training and network settings."""
    workers: int | None = Field(None, ge=1)
    """How many data-parallel workers train: by default one for each usable GPU, or else one."""
