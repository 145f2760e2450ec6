"""The timestamps that Spark, Hive and Impala write: any year, to the nanosecond.

No Arrow type holds both. Nanoseconds wrap around outside the years 1677 to 2262, so each column is
read in both units, and the one that loses nothing is kept.
"""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ray_summ.arrays import Ints
from ray_summ.storage.inputs.parquet.footer import Footer

_MAX_MICROSECONDS = np.iinfo(np.int64).max // 1000


def batches(
    footer: Footer, source: BinaryIO, group: int, names: Sequence[str], rows: int
) -> Iterator[pa.RecordBatch]:
    """`footer.batches`, with every time as it was written."""
    paths = [f"{name}." for name in names if _has_int96(footer, name)]
    times = [
        name for name in footer.schema.names if any(path.startswith(f"{name}.") for path in paths)
    ]
    names = [*names, *(name for name in times if name not in names)]  # Both must have one shape.
    coarse = footer.batches(source, group, names, rows, coerce_int96_timestamp_unit="us")
    if not times:
        yield from coarse
        return
    for batch, fine in zip(coarse, footer.batches(source, group, times, rows), strict=False):
        for name in times:
            column = _exact(batch[name], fine[name])
            batch = batch.set_column(batch.schema.get_field_index(name), name, column)
        yield batch


def _has_int96(footer: Footer, name: str) -> bool:
    return any(leaf.physical_type == "INT96" for leaf in footer.leaves([name]).values())


def _exact(coarse: pa.Array, fine: pa.Array) -> pa.Array:
    """From a column in microseconds and in nanoseconds. If neither holds it, it becomes text."""
    leaves = list(_leaves(coarse, fine))
    if not any(nanoseconds.any() for _, nanoseconds in leaves):
        return coarse
    if all((abs(microseconds) < _MAX_MICROSECONDS).all() for microseconds, _ in leaves):
        return fine
    if not pa.types.is_timestamp(coarse.type):
        raise pa.ArrowInvalid("a nested time has nanoseconds, and one lies outside 1677 to 2262")
    digits = pc.utf8_lpad(pa.array(leaves[0][1]).cast(pa.string()), 3, "0")
    start = coarse.cast(pa.timestamp("us")).cast(pa.string())
    return pc.binary_join_element_wise(start, digits, "Z" if coarse.type.tz else "", "")


def _leaves(coarse: pa.Array, fine: pa.Array) -> Iterator[tuple[Ints, Ints]]:
    """For each INT96 leaf, its microseconds and the nanoseconds beyond them."""
    if coarse.type == fine.type:
        return
    if pa.types.is_timestamp(coarse.type):
        micro, nano = (array.cast(pa.int64()).fill_null(0).to_numpy() for array in (coarse, fine))
        yield micro, nano - micro * 1000  # Both wrap around alike.
    elif pa.types.is_struct(coarse.type):
        for fields in zip(coarse.flatten(), fine.flatten(), strict=True):
            yield from _leaves(*fields)
    else:
        yield from _leaves(coarse.values, fine.values)
