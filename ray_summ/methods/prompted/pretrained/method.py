"""The `pretrained` method: condenses a text to a model's window, and lets the model write.

The model is a sequence-to-sequence one, such as BART (Lewis et al. 2020), T5 (Raffel et al. 2020)
or PEGASUS (Zhang et al. 2020).
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import fields
from itertools import chain, compress
from typing import Any

import torch

from ray_summ.errors import UserError
from ray_summ.methods.bottom_up.network import BottomUpModel
from ray_summ.methods.prompted.condensing import condense
from ray_summ.methods.prompted.postprocessing import to_summaries
from ray_summ.methods.prompted.pretrained.backends import Rows, Search, start_engine
from ray_summ.methods.prompted.pretrained.settings import PretrainedSettings
from ray_summ.methods.prompted.pretrained.source import ModelSource
from ray_summ.nn.devices import choose_device
from ray_summ.nn.hub import from_pretrained
from ray_summ.nn.threads import allowed_threads, one_thread
from ray_summ.nn.weights import load_model
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary
from ray_summ.text import Budget, Documents
from ray_summ.text.language import is_readable

_USUAL_WINDOW = 512
# The share of a text's pieces that must be known. With fewer, as T5 has in Russian, it garbles.
_KNOWN_PIECE_SHARE = 0.9


class Pretrained(Summarizer[PretrainedSettings]):
    batch_tokens = 4096

    def __init__(self, settings: PretrainedSettings, source: ModelSource) -> None:
        super().__init__(settings)
        name, revision = location = source.locate()
        # A text that says "</s>" is text, and does not end the input.
        self.tokenizer = from_pretrained(
            "AutoTokenizer", name, revision=revision, split_special_tokens=True
        )
        own = _own_settings(name, revision)
        self.prefix = own.get("prefix", "") if settings.prefix is None else settings.prefix
        self.window = _window(own, self.tokenizer.model_max_length, settings.input_tokens)
        self.room = self.window - len(self._encode([self.prefix])[0])
        if self.room < 1:
            raise UserError(f"The prefix leaves no room for a text in {self.window} tokens.")
        self.search = _search(own, settings)
        on_cpu = choose_device(settings.device).type == "cpu"
        self.threads = allowed_threads() if on_cpu else 1
        self.batch_tokens *= 1 if on_cpu else 8
        with one_thread(), torch.random.fork_rng(devices=[]):
            self.engine = start_engine(
                source, location, settings, self.tokenizer, self.search, self.threads
            )
        self.selector = load_model(source.selector, BottomUpModel).eval()

    @one_thread()
    def shorten(self, documents: Documents, queries: Sequence[str | None]) -> list[Summary]:
        texts = condense(documents, self.selector, self._count, self.room)
        readable = self._readable(texts)
        results = iter(self.generate(list(compress(texts, readable))) if any(readable) else [])
        generated = [next(results) if known else ("", True) for known in readable]
        summaries = to_summaries(documents, generated, Budget.of(self.settings), self.name)
        refusal = self.failure("the model's vocabulary cannot spell this text")
        return [each if known else refusal for each, known in zip(summaries, readable, strict=True)]

    def generate(self, texts: Sequence[str]) -> list[tuple[str, bool]]:
        """What the model writes for the first `window` tokens of each, and whether it finished."""
        rows = self._encode(
            [self.prefix + t for t in texts], truncation=True, max_length=self.window
        )
        waiting = sorted(range(len(rows)), key=lambda row: -len(rows[row]))
        batches = []
        while waiting:
            size = max(self.batch_tokens // len(rows[waiting[0]]), 1)
            batches.append(waiting[:size])
            del waiting[:size]
        written = self._run([[rows[row] for row in batch] for batch in batches])
        results = dict(zip(chain(*batches), chain(*written), strict=True))
        decode = self.tokenizer.decode
        return [
            (
                decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False),
                self.tokenizer.eos_token_id in ids,
            )
            for _, ids in sorted(results.items())
        ]

    def _readable(self, texts: list[str]) -> list[bool]:
        rows, unknown = self._encode(texts), self.tokenizer.unk_token_id
        known = [len(row) - row.count(unknown) for row in rows]
        return is_readable(known, list(map(len, rows)), _KNOWN_PIECE_SHARE).tolist()

    def _run(self, batches: list[Rows]) -> list[Rows]:
        """Each thread takes whole batches, so that none waits for another."""
        run = one_thread()(self.engine)
        if min(self.threads, len(batches)) <= 1:
            return list(map(run, batches))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(run, batches))

    def _count(self, texts: list[str]) -> list[int]:
        return [len(row) for row in self._encode(texts, add_special_tokens=False)]

    def _encode(self, texts: list[str], **options: Any) -> list[list[int]]:
        # The tokenizer refuses a lone surrogate.
        whole = [text.encode(errors="replace").decode() for text in texts]
        return self.tokenizer(whole, verbose=False, **options)["input_ids"]


def _own_settings(name: str, revision: str | None) -> dict[str, Any]:
    """What the model's authors set, in any of the three places that they may have."""
    config = from_pretrained("PreTrainedConfig", name, revision=revision)
    raw, _ = config.get_config_dict(name, revision=revision)
    generation = {}
    with suppress(UserError):  # An older model has no such file.
        generation = from_pretrained("GenerationConfig", name, revision=revision).to_diff_dict()
    task = (raw.get("task_specific_params") or {}).get("summarization", {})
    own = _with_lengths(raw) | _with_lengths(generation) | _with_lengths(task)
    return {key: value for key, value in own.items() if value is not None}


def _with_lengths(values: dict[str, Any]) -> dict[str, Any]:
    """As in transformers, a count of new tokens overrides a length, which counts the start too."""
    counts = {f"{end}_length": values.get(f"{end}_new_tokens") for end in ("min", "max")}
    return values | {name: count + 1 for name, count in counts.items() if count is not None}


def _window(own: dict[str, Any], tokenizer_limit: int, wanted: int | None) -> int:
    """T5 has no table of positions, so it may be asked to read more than it was trained on."""
    positions = own.get("max_encoder_position_embeddings") or own.get("max_position_embeddings")
    if wanted and positions and wanted > positions:
        raise UserError(f"input_tokens is {wanted}, but the model reads at most {positions}.")
    # A tokenizer that knows no limit says 1e30.
    limits = [limit for limit in (positions, tokenizer_limit) if limit and limit < 1e9]
    return wanted or min(limits, default=_USUAL_WINDOW)


def _search(own: dict[str, Any], settings: PretrainedSettings) -> Search:
    given = settings.model_dump() | {"length_penalty": settings.length_exponent}
    values = {"max_length": 2 * settings.word_limit + 2} | own
    values["min_length"] = min(own.get("min_length", 0), settings.word_limit)
    values |= {key: value for key, value in given.items() if value is not None}
    positions = own.get("max_decoder_position_embeddings") or own.get("max_position_embeddings")
    values["max_length"] = min(values["max_length"], positions or values["max_length"])
    values["min_length"] = min(values["min_length"], values["max_length"])
    return Search(**{key.name: values[key.name] for key in fields(Search) if key.name in values})
