"""The two libraries that can run a model. Each turns rows of token ids into rows of token ids."""

import ctypes
import logging
import os
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import torch
from ctranslate2.converters import TransformersConverter

from ray_summ.errors import UserError
from ray_summ.methods.prompted.pretrained.settings import PretrainedSettings
from ray_summ.methods.prompted.pretrained.source import ModelSource
from ray_summ.nn.devices import choose_device
from ray_summ.nn.hub import from_pretrained, quiet

Rows = list[list[int]]
Engine = Callable[[Rows], Rows]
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


class _UnsuitedError(Exception):
    """CTranslate2 cannot run this model here, but transformers may."""


def start_engine(
    source: ModelSource,
    location: tuple[str, str | None],
    settings: PretrainedSettings,
    tokenizer: Any,
    search: Search,
    threads: int,
) -> Engine:
    """`threads` is how many may call the engine at once."""
    device, (name, revision) = choose_device(settings.device), location
    if settings.engine != "transformers":
        try:
            translator = _Translator(_converted(source, name, revision), device, threads)
            _try_out(translator, tokenizer, device)
            return partial(_translate, translator, tokenizer, search)
        except _UnsuitedError as problem:
            if settings.engine == "ctranslate2":
                raise UserError(str(problem)) from None
            logging.getLogger(__name__).warning("%s It runs on transformers, more slowly.", problem)
    model = from_pretrained(_MODEL, name, revision=revision, dtype=torch.float32)
    # `search` has taken these in, and they would override it.
    model.generation_config.min_new_tokens = model.generation_config.max_new_tokens = None
    return partial(_generate, model.to(device), tokenizer, search)


def _converted(source: ModelSource, name: str, revision: str | None) -> Path:
    convert = partial(_Converter(name, revision=revision).convert, quantization="int8", force=True)
    try:
        with quiet():
            return source.cached(f"ctranslate2-{ctranslate2.__version__}-int8", convert)
    except OSError as error:
        raise UserError(f"Cannot convert {source.name}: {error}") from None
    # The converter has no error of its own for an architecture or option that it lacks.
    except (ValueError, KeyError, AttributeError, NotImplementedError) as error:
        cause = str(error).split(" (")[0]
        raise _UnsuitedError(f"CTranslate2 cannot convert {source.name}: {cause}.") from None


class _Translator:
    """CTranslate2 works on threads of its own, which a fork does not copy: a child starts anew."""

    def __init__(self, folder: Path, device: torch.device, threads: int) -> None:
        self.folder, self.device, self.threads = folder, device, threads
        self._by_process: dict[int, Any] = {}
        self._locks: dict[int, threading.Lock] = {}

    def __call__(self) -> Any:
        process = os.getpid()
        with self._locks.setdefault(process, threading.Lock()):
            if process not in self._by_process:
                self._by_process[process] = ctranslate2.Translator(
                    str(self.folder),
                    self.device.type,
                    device_index=self.device.index or 0,
                    compute_type="int8",
                    inter_threads=self.threads,
                    intra_threads=1,
                )
        return self._by_process[process]

    def __del__(self) -> None:
        for process, translator in self._by_process.items():
            if process != os.getpid():  # Never freed, as that waits for the parent's threads.
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(translator))


def _try_out(translator: _Translator, tokenizer: Any, device: torch.device) -> None:
    """CTranslate2 looks for cuBLAS only at its first product, and torch may bring another one."""
    try:
        _translate(translator, tokenizer, Search(max_length=3), [tokenizer("a")["input_ids"]])
    except (RuntimeError, ValueError) as error:
        raise _UnsuitedError(f"CTranslate2 cannot run the model on {device}: {error}.") from None


def _translate(translator: _Translator, tokenizer: Any, search: Search, rows: Rows) -> Rows:
    spell, first = tokenizer.convert_ids_to_tokens, search.forced_bos_token_id
    results = translator().translate_batch(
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


def _generate(model: Any, tokenizer: Any, search: Search, rows: Rows) -> Rows:
    unknown = {tokenizer.unk_token_id} - {None, tokenizer.eos_token_id}
    generated = model.generate(
        **tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(model.device),
        **asdict(search),
        do_sample=False,
        early_stopping=search.num_beams > 1,
        num_return_sequences=1,
        suppress_tokens=list(unknown),
        forced_eos_token_id=None,
    )
    return generated[:, 1:].tolist()
