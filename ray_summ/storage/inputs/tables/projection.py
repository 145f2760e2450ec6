"""From the columns that a data file was written with to those that its table has now."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

_NARROW = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}


@dataclass(frozen=True)
class Column:
    """A column of a table, or a field inside one."""

    name: str
    type: pa.DataType
    field_id: int | None = None
    stored_names: tuple[str, ...] = ()
    """What it may be called in a file, for when either has no field id."""
    children: tuple["Column", ...] = ()
    """A struct's fields, a list's item, or a map's key and value."""
    default: Any = None
    """Its value in files that were written before it was added."""

    def among(self, stored: Iterable[pa.Field]) -> str | None:
        """Its name in a file. A column that was dropped and added again has a new id."""
        for field in sorted(stored, key=lambda field: field.name not in self.stored_names):
            if self.field_id is not None and (found := field_id(field)) is not None:
                if found == self.field_id:
                    return field.name
            elif field.name.lower() in map(str.lower, self.stored_names):
                return field.name
        return None

    def repeated(self, value: Any, count: int) -> pa.Array:
        if value is None:
            return pa.nulls(count, self.type)
        return pa.repeat(pa.scalar(value, self.type), count)

    def conformed(self, array: pa.Array) -> pa.Array:
        """The stored values, with today's type and the names of today's fields."""
        if not self.children:
            # A table's times are no finer than its type, whatever digits INT96 has room for.
            return array.cast(self.type, safe=not pa.types.is_timestamp(self.type))
        if pa.types.is_null(array.type):
            return pa.nulls(len(array), self.type)
        if _shape(array.type) != _shape(self.type):
            raise pa.ArrowTypeError(f"{self.name!r} is stored as {array.type}, not {self.type}")
        nulls = array.is_null()
        if pa.types.is_struct(self.type):
            fields = [child._field_of(array) for child in self.children]
            return pa.StructArray.from_arrays(fields, fields=list(self.type), mask=nulls)
        # Arrow takes no mask with the offsets of a slice, which also has all of its parent's items.
        array = pa.concat_arrays([array])
        if pa.types.is_map(self.type):
            key, value = self.children
            pairs = key.conformed(array.keys), value.conformed(array.items)
            return pa.MapArray.from_arrays(array.offsets, *pairs, self.type, mask=nulls)
        items = self.children[0].conformed(array.values)
        return pa.ListArray.from_arrays(array.offsets, items, self.type, mask=nulls)

    def _field_of(self, struct: pa.StructArray) -> pa.Array:
        if (name := self.among(struct.type)) is None:
            return self.repeated(self.default, len(struct))
        return self.conformed(struct.field(name))


def field_id(field: pa.Field) -> int | None:
    found = (field.metadata or {}).get(b"PARQUET:field_id")
    return None if found is None else int(found)


def children_of(kind: pa.DataType) -> list[pa.Field]:
    if pa.types.is_map(kind):
        return [kind.key_field, kind.item_field]
    return [kind.field(at) for at in range(kind.num_fields)]


def bare_type(kind: pa.DataType) -> pa.DataType:
    """Without the field ids and 64-bit offsets that a table's library puts in it."""
    inner = [(field.name, bare_type(field.type)) for field in children_of(kind)]
    if pa.types.is_struct(kind):
        return pa.struct(inner)
    if pa.types.is_map(kind):
        return pa.map_(inner[0][1], inner[1][1])
    return pa.list_(inner[0][1]) if inner else _NARROW.get(kind, kind)


def _shape(kind: pa.DataType) -> tuple[bool, bool, bool]:
    return pa.types.is_nested(kind), pa.types.is_struct(kind), pa.types.is_map(kind)
