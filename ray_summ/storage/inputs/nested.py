"""Fields inside a column, named by their path: `ticket.body`."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from ray_summ.storage.inputs.cells import plain


def is_needed(names: Iterable[str], wanted: Iterable[str]) -> bool:
    """Whether a wanted name may be a path, and is no column's own name."""
    paths = {plain(name) for name in wanted if "." in name}
    return bool(paths and paths - set(map(plain, names)))


def with_fields(schema: pa.Schema) -> pa.Schema:
    """Its columns, then each struct's fields at any depth."""
    return extended(schema, (field for column in schema for field in _fields(column)))


def extended(schema: pa.Schema, fields: Iterable[pa.Field]) -> pa.Schema:
    """A column wins over a field of the same name."""
    taken = set(map(plain, schema.names))
    added = {field.name: field for field in fields if plain(field.name) not in taken}
    return pa.schema([*schema, *added.values()])


def column(table: pa.Table | pa.RecordBatch, name: str) -> pa.ChunkedArray | pa.Array:
    """A field is null where what holds it is."""
    if name in table.column_names:
        return table[name]
    arrays = list(zip(table.schema, table.columns, strict=True))
    for field, array in arrays:  # It grows as structs are opened.
        if field.name == name:
            return array
        if pa.types.is_struct(field.type) and name.startswith(f"{field.name}."):
            arrays += zip(field.flatten(), array.flatten(), strict=True)
    raise KeyError(name)


def _fields(parent: pa.Field) -> Iterator[pa.Field]:
    if pa.types.is_struct(parent.type):
        for field in parent.flatten():
            yield field
            yield from _fields(field)
