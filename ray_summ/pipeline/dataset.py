"""Summaries as one step of someone else's Ray Data pipeline."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
from ray.data import Dataset

from ray_summ.methods import DEFAULT_METHOD, MethodConfig, configure
from ray_summ.pipeline.cluster import actors
from ray_summ.pipeline.columns import Columns, carried_name
from ray_summ.pipeline.inference import (
    cached_summarizer,
    check_takes_query,
    summarize_batch,
    summary_columns,
)
from ray_summ.storage import inputs
from ray_summ.storage.inputs import nested

_BATCH_SECONDS = 2
_ARTICLE_WORDS = 600
_BATCH_ROWS = (8, 1024)


def summarize_dataset(
    dataset: Dataset,
    method: str = DEFAULT_METHOD,
    model: str | None = None,
    *,
    text_column: str = "text",
    query_column: str | None = None,
    query: str | None = None,
    batch_size: int | None = None,
    gpus_per_actor: float | None = None,
    **settings: Any,
) -> Dataset:
    """The same rows, lazily, with summary, method, source_spans, error and confidence added.

    An input column with one of those names gets the prefix "input_". `settings` are the method's.
    """
    chosen = configure(method, model, **settings)
    if query is not None or query_column:
        check_takes_query(method)
    columns = Columns.choose({"text": text_column, "query": query_column}, ["text"], query=query)
    if schema := dataset.schema(fetch_if_missing=False):
        # A field is looked for in the batches: the schema may be one of pandas, which has none.
        names = [name for name in columns.required.values() if "." not in name]
        inputs.resolve(schema.names, names, where="The dataset")
    usual = _BATCH_SECONDS * chosen.entry.words_per_second // _ARTICLE_WORDS
    rows = batch_size or min(max(usual, _BATCH_ROWS[0]), _BATCH_ROWS[1])
    # Ray packs small files into one block, which a single worker would then get.
    blocks = dataset.repartition(target_num_rows_per_block=rows)
    step: Any = _summarize
    # Tasks, because actors that hold every CPU would starve the steps before them. Ray keeps its
    # worker processes, so each still loads the model once.
    options: dict[str, Any] = {"num_cpus": 1}
    if gpus := actors.gpu_share(chosen, gpus_per_actor):
        step, options = _OnGpu, {"num_cpus": 0, "num_gpus": gpus, "compute": actors.pool(gpus)}
    else:
        chosen = _off_gpu(chosen)
    return blocks.map_batches(
        step, fn_args=[chosen, columns], batch_size=rows, batch_format="pyarrow", **options
    )


def _off_gpu(chosen: MethodConfig) -> MethodConfig:
    """Ray leaves every GPU visible to a task that was given none."""
    if getattr(chosen.settings, "device", None) != "auto":
        return chosen
    settings = chosen.settings.model_copy(update={"device": "cpu"})
    return replace(chosen, settings=settings, signature=f"{chosen.signature} on cpu")


def _summarize(batch: pa.Table, chosen: MethodConfig, columns: Columns) -> pa.Table:
    paths = nested.with_fields(batch.schema).names
    found = inputs.resolve(paths, columns.required.values(), where="The dataset")
    cells = {
        role: inputs.texts(nested.column(batch, found[name]))
        for role, name in columns.required.items()
    }
    queries = columns.queries(cells.get("query"), len(batch))
    added = summary_columns(summarize_batch(cached_summarizer(chosen), cells["text"], queries))
    names = [carried_name(n, batch.column_names) if n in added else n for n in batch.column_names]
    return pa.table([*batch.columns, *added.values()], [*names, *added])


class _OnGpu:
    def __init__(self) -> None:
        actors.prepare_actor()

    __call__ = staticmethod(_summarize)
