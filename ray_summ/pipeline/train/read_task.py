"""The Ray Data task that turns input files into examples, in a module that imports no torch."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ray_summ.storage import inputs
from ray_summ.training.corpus import to_table


def read_pieces(shared: Any, batch: dict) -> Iterator[pa.Table]:
    import ray

    pieces, reader, seed = ray.get(shared)
    for number in batch["id"]:
        for table in inputs.read(pieces[number], reader.columns):
            yield to_table(reader.examples(table), seed)
