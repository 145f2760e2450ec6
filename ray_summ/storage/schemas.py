"""One schema for tables that disagree, as those from different files or tools do."""

import json
from collections.abc import Iterable, Sequence

import pyarrow as pa


def common_schema(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column, in a type that holds all its values: a wider number, or else text."""
    kinds: dict[str, list[pa.DataType]] = {}
    # The widest first, so that columns which only some have keep their place.
    for schema in sorted(schemas, key=len, reverse=True):
        for field in schema:
            if field.type not in kinds.setdefault(field.name, []):
                kinds[field.name].append(field.type)
    return pa.schema({name: _common_type(types) for name, types in kinds.items()})


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table in that schema, with nulls for the columns that it lacks."""
    columns = [
        _cast(table[field.name], field.type)
        if field.name in table.column_names
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def concatenate(tables: Sequence[pa.Table]) -> pa.Table:
    schema = common_schema(table.schema for table in tables)
    return pa.concat_tables(conform(table, schema) for table in tables)


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    alone = [pa.schema({"": kind}) for kind in types]
    try:
        kind = pa.unify_schemas(alone, promote_options="permissive").types[0]
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.string()
    # Arrow joins uint64 and a signed type as int64, which holds only half of the first.
    return pa.string() if pa.uint64() in types and pa.types.is_signed_integer(kind) else kind


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | pa.Array:
    if kind == pa.string() and pa.types.is_nested(column.type):
        cells = column.to_pylist()
        written = (json.dumps(cell, ensure_ascii=False, default=str) for cell in cells)
        return pa.array([None if text == "null" else text for text in written], kind)
    return column.cast(kind, safe=not pa.types.is_floating(kind))
