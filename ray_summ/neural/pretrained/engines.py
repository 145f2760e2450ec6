"""The two libraries that can run a model. Each turns rows of token ids into rows of token ids."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import ctranslate2
import torch
from ctranslate2.converters import TransformersConverter

from ray_summ.errors import UserError
from ray_summ.neural.devices import choose_device
from ray_summ.neural.hub import from_pretrained
from ray_summ.neural.pretrained.checkpoint import Checkpoint
from ray_summ.neural.pretrained.settings import PretrainedSettings

Engine = Callable[[list[list[int]]], list[list[int]]]
"""A result has the end token only if the model chose to end."""

_MODEL = "AutoModelForSeq2SeqLM"


@dataclass(frozen=True)
class Search:
    """In the names and meanings of transformers, where lengths count the start token."""

    max_length: int
    min_length: int = 0
    num_beams: int = 1
    length_penalty: float = 1.0
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    forced_bos_token_id: int | None = None


class _Converter(TransformersConverter):
    def load_model(self, model_class: type, name: str, **options: Any) -> Any:
        return from_pretrained(_MODEL, name, **options)


def start_engine(
    checkpoint: Checkpoint,
    source: tuple[str, str | None],
    settings: PretrainedSettings,
    tokenizer: Any,
    search: Search,
) -> Engine:
    device, (name, revision) = choose_device(settings.device), source
    if settings.engine != "transformers":
        converter = _Converter(name, revision=revision)
        convert = partial(converter.convert, quantization="int8", force=True)
        try:
            folder = checkpoint.cached(f"ctranslate2-{ctranslate2.__version__}-int8", convert)
        except OSError as error:
            raise UserError(f"Cannot convert {checkpoint.name}: {error}") from None
        # The converter has no error of its own for an architecture or option that it lacks.
        except (ValueError, KeyError, AttributeError, NotImplementedError) as error:
            problem = f"CTranslate2 cannot convert {checkpoint.name}: {str(error).split(' (')[0]}."
            if settings.engine == "ctranslate2":
                raise UserError(problem) from None
            logging.getLogger(__name__).warning("%s It runs on transformers, more slowly.", problem)
        else:
            translator = ctranslate2.Translator(
                str(folder),
                device.type,
                device_index=device.index or 0,
                compute_type="int8",
                intra_threads=torch.get_num_threads(),
            )
            return partial(_translate, translator, tokenizer, search)
    model = from_pretrained(_MODEL, name, revision=revision, dtype=torch.float32)
    return partial(_generate, model.to(device), tokenizer, search)


def _translate(
    translator: Any, tokenizer: Any, search: Search, rows: list[list[int]]
) -> list[list[int]]:
    spell, first = tokenizer.convert_ids_to_tokens, search.forced_bos_token_id
    results = translator.translate_batch(
        [spell(row) for row in rows],
        None if first is None else [spell([first])] * len(rows),
        beam_size=search.num_beams,
        length_penalty=search.length_penalty,
        repetition_penalty=search.repetition_penalty,
        no_repeat_ngram_size=search.no_repeat_ngram_size,
        min_decoding_length=max(search.min_length - 1, 1),
        max_decoding_length=search.max_length - 1,
        max_input_length=0,
        disable_unk=True,
        return_end_token=True,
    )
    return [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]


def _generate(model: Any, tokenizer: Any, search: Search, rows: list[list[int]]) -> list[list[int]]:
    unknown = {tokenizer.unk_token_id} - {None, tokenizer.eos_token_id}
    generated = model.generate(
        **tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(model.device),
        **asdict(search),
        max_new_tokens=None,
        do_sample=False,
        early_stopping=search.num_beams > 1,
        num_return_sequences=1,
        suppress_tokens=list(unknown),
        forced_eos_token_id=None,
    )
    return generated[:, 1:].tolist()
