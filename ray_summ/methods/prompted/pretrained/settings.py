"""The settings of the `pretrained` method. Imports no torch."""

from typing import Literal

from pydantic import Field

from ray_summ.settings import MethodSettings


class PretrainedSettings(MethodSettings):
    device: str = "auto"
    """A torch device, or auto: CUDA where there is one."""
    engine: Literal["auto", "ctranslate2", "transformers"] = "auto"
    """auto takes CTranslate2, in int8, if it can convert the model."""
    input_tokens: int | None = Field(None, ge=32)
    """A longer text is condensed to this many of the model's tokens. By default, its window."""
    prefix: str | None = None
    """What the model expects before a text, such as "summarize: ". By default, its own."""
    num_beams: int | None = Field(None, ge=1, le=256)
    """How many hypotheses the search keeps. By default, the model's own number."""
    min_length: int | None = Field(None, ge=0)
    """The fewest tokens to generate. By default the model's own, or max_words if that is less."""
    max_length: int | None = Field(None, ge=2)
    """The most tokens to generate. By default the model's own, or else twice max_words."""
    length_exponent: float | None = None
    """transformers' length_penalty: higher favours longer summaries. By default the model's own."""
    no_repeat_ngram_size: int | None = Field(None, ge=0)
    """No run of this many tokens is written twice; 0 allows any. By default the model's own."""
