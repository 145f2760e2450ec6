"""Runs a method on a batch of texts, for the job, `compare` and `summarize_dataset` alike."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ray_summ.arrays import bounds_of
from ray_summ.errors import UserError
from ray_summ.methods import METHODS, MethodConfig, find_method
from ray_summ.pipeline.columns import Unusable
from ray_summ.summarizer import Summarizer
from ray_summ.summary import Summary

CRASHED = "the method crashed: "
"""How a row's error starts when the method raised on its text."""
_MOST_CRASHES = 8
_OBJECT = Unusable("the text is a dict, not a string")

_loaded: dict[str, Summarizer] = {}


def cached_summarizer(chosen: MethodConfig) -> Summarizer:
    """Loads the summarizer, unless it is the one that this process loaded last."""
    if chosen.signature not in _loaded:
        _loaded.clear()
        _loaded[chosen.signature] = chosen.load()
    return _loaded[chosen.signature]


def check_takes_query(method: str) -> None:
    if not find_method(method).uses_query:
        able = ", ".join(name for name, entry in METHODS.items() if entry.uses_query)
        raise UserError(f"The method {method} takes no query. These do: {able}.")


def summarize_batch(
    summarizer: Summarizer, texts: list[Any], queries: list[Any] | None
) -> list[Summary]:
    """A text that crashes the method is found by halving the batch, and fails in its own row.

    If many do, the fault is not in the texts, and it stops the job.
    """
    crashes = 0
    # Python's `summarize` takes a batch of nothing but objects for a table, and refuses all of it.
    texts = [_OBJECT if isinstance(text, dict) else text for text in texts]

    def attempt(start: int, stop: int) -> list[Summary]:
        nonlocal crashes
        try:
            return summarizer.summarize(texts[start:stop], queries and queries[start:stop])
        except UserError:
            raise
        except Exception as error:
            if stop - start == 1:
                if (crashes := crashes + 1) > _MOST_CRASHES:
                    raise
                return [summarizer.failure(f"{CRASHED}{type(error).__name__}: {error}"[:300])]
        middle = (start + stop) // 2
        return attempt(start, middle) + attempt(middle, stop)

    return [
        summarizer.failure(text.error) if isinstance(text, Unusable) else summary
        for text, summary in zip(texts, attempt(0, len(texts)), strict=True)
    ]


def summary_columns(summaries: Sequence[Summary]) -> dict[str, pa.Array]:
    spans = chain.from_iterable(summary.source_spans for summary in summaries)
    starts, ends = np.fromiter(chain.from_iterable(spans), np.int32).reshape(-1, 2).T
    bounds = bounds_of([len(summary.source_spans) for summary in summaries]).astype(np.int32)
    return {
        "summary": pa.array([summary.text for summary in summaries], pa.string()),
        "method": pa.array([summary.method for summary in summaries], pa.string()),
        "source_spans": pa.ListArray.from_arrays(
            bounds, pa.StructArray.from_arrays([starts, ends], ["start", "end"])
        ),
        "error": pa.array([summary.error for summary in summaries], pa.string()),
        "confidence": pa.array([summary.confidence for summary in summaries], pa.float32()),
    }
