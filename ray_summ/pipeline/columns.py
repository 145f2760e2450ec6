"""Maps the input columns that a user named to roles (id, text, ...), and reads rows by role."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from ray_summ.coercion import to_python
from ray_summ.errors import UserError
from ray_summ.evaluation import METRICS
from ray_summ.storage import inputs
from ray_summ.storage.inputs import DEFAULT_ID, ROW_ERROR, CorruptInput, InputFile, Piece
from ray_summ.storage.output.row_files import Sources
from ray_summ.storage.schemas import as_text, concatenate
from ray_summ.storage.store import StoreError
from ray_summ.text.markup.chats import Transcript

GROUP = "__group__"
"""The carried column that holds each row's group, until the groups are formed."""

SUMMARY_COLUMNS = ("summary", "source_spans", "method", "error", "confidence")
"""The columns for the fields of a `Summary`, in the fields' order."""

_BY_DEFAULT = {"id", "text", "reference"}
_OUTPUT_COLUMNS = {"id", *SUMMARY_COLUMNS, "members", *METRICS}

Failures = dict[str, str]
"""Why each file could not be read."""


class TooMuchTextError(Exception):
    pass


def carried_name(name: str, others: Sequence[str]) -> str:
    """An input column's name in the output: prefixed if it clashes, and unlike the `others`."""
    if name.lower() in _OUTPUT_COLUMNS:
        name = f"input_{name}"
        while name in others:
            name = f"input_{name}"
    return name


@dataclass(frozen=True)
class Unusable:
    """Takes the place of a row's text, to make the row fail with this error."""

    error: str


@dataclass(frozen=True)
class Rows:
    carried: pa.Table
    """The id, and the other columns that go to the output as they are."""
    cells: dict[str, list[Any]]
    """By role, for each role that any of the rows' files has a column for."""
    sources: Sources | None = None

    def __len__(self) -> int:
        return len(self.carried)

    def __getitem__(self, role: str) -> list[Any]:
        return self.cells.get(role) or [None] * len(self)

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        if not batches:
            return cls(pa.table({"id": pa.nulls(0)}), {})
        roles = {role for rows in batches for role in rows.cells}
        cells = {role: list(chain.from_iterable(rows[role] for rows in batches)) for role in roles}
        return cls(concatenate([rows.carried for rows in batches]), cells)


@dataclass(frozen=True)
class Columns:
    """The input column for each role: id, text, reference, query, group or summary."""

    required: dict[str, str]
    optional: dict[str, str]
    keep: tuple[str, ...] = ()
    query: str | None = None
    """Stands in for a query column."""

    @classmethod
    def choose(
        cls,
        named: dict[str, str | None],
        needed: Sequence[str],
        keep: Sequence[str] = (),
        query: str | None = None,
    ) -> Self:
        """A role with no column named takes the column of its own name, if `needed` or if there."""
        if query is not None and named.get("query"):
            raise UserError("Give --query or --query-column, not both.")
        required = {role: name or role for role, name in named.items() if name or role in needed}
        optional = {role: role for role in named if role in _BY_DEFAULT and role not in required}
        return cls(required, optional, tuple(dict.fromkeys(keep)), query)

    @property
    def names(self) -> list[str]:
        """Every input column that is read."""
        return [*self.required.values(), *self.optional.values(), *self.keep]

    def check(self, files: Sequence[InputFile]) -> dict[str, str]:
        """Fails at once if the first readable file lacks a column. Gives that file's roles."""
        problem = UserError(f"The input {files[0].store.uri} has no rows.")
        for file in files:
            try:
                schema = inputs.columns(file, self.names)
            except CorruptInput as error:
                problem = error
                continue
            if schema.names:
                names = _document_columns(files) if file.is_document else schema.names
                inputs.resolve(names, self.keep, where=file.uri)
                return self._roles(schema, file)
        raise problem

    def read(self, pieces: Sequence[Piece], max_bytes: float = math.inf) -> tuple[Rows, Failures]:
        """The rows of the pieces that can be read to their end."""
        batches: list[Rows] = []
        sources: list[tuple[str, int]] = []
        failures: Failures = {}
        for piece in pieces:
            read = []
            try:
                for rows, size in self._batches(piece):
                    if (max_bytes := max_bytes - size) < 0:
                        raise TooMuchTextError
                    read.append(rows)
            except StoreError:
                raise
            except UserError as error:
                failures.setdefault(piece.file.uri, str(error))
            else:
                batches += read
                if count := sum(map(len, read)):
                    sources.append((piece.file.name, count))
        return replace(Rows.joined(batches), sources=sources), failures

    def queries(self, cells: list[Any] | None, count: int) -> list[str | None] | None:
        if self.query is not None:
            return [self.query] * count
        return cells and [None if c is None else str(c) for c in map(to_python, cells)]

    def _roles(self, schema: pa.Schema, file: InputFile) -> dict[str, str]:
        required, optional = self.required, self.optional
        found = inputs.resolve(schema.names, required.values(), optional.values(), file.uri)
        roles = {}
        for role, name in (optional | required).items():
            if name not in found:
                continue
            kind = schema.field(found[name]).type
            is_chat = role == "text" and inputs.may_be_chat(kind)
            if role in ("id", "group") or is_chat or not inputs.is_nested(kind):
                roles[role] = name
            elif role in required:
                raise UserError(
                    f"{file.uri}: the column {name!r} holds objects or nested lists. "
                    f"A {role} is a string or a list of strings. Name a field as {name}.FIELD."
                )
        return roles

    def _batches(self, piece: Piece) -> Iterator[tuple[Rows, int]]:
        """Batches of rows, each with its size in bytes."""
        if not (schema := inputs.columns(piece.file, self.names)).names:
            return
        roles = self._roles(schema, piece.file)
        id_column = roles.pop("id", DEFAULT_ID)
        wanted = list(dict.fromkeys([id_column, DEFAULT_ID, ROW_ERROR, *roles.values()]))
        for table in inputs.read(piece, wanted, [name for name in self.keep if name not in wanted]):
            carried = {"id": table[id_column]}
            carried |= {carried_name(name, self.keep): table[name] for name in self.keep}
            if "group" in roles:
                carried[GROUP] = table[roles["group"]]
            carried = {name: inputs.storable(column) for name, column in carried.items()}
            cells = {
                role: (inputs.references if role == "reference" else inputs.texts)(table[name])
                for role, name in roles.items()
                if role != "group"
            }
            for name in self.keep:
                if inputs.plain(name) == inputs.plain(roles.get("text", "")):
                    carried[carried_name(name, self.keep)] = _as_read(table[name], cells["text"])
            if queries := self.queries(cells.get("query"), len(table)):
                cells["query"] = queries
            if table[ROW_ERROR].null_count < len(table):
                if _holds_strings(schema, id_column):  # Other ids keep their type.
                    carried["id"] = _with_stand_ins(carried["id"], table)
                _fail_rows(cells, table[ROW_ERROR].to_pylist())
            yield Rows(pa.table(carried), cells), inputs.bytes_in(table)


def _document_columns(files: Sequence[InputFile]) -> list[str]:
    """Those that any of them has: only mail has a subject, which is null for the others."""
    one_of_each = {file.format: file for file in files}.values()
    return list(dict.fromkeys(name for file in one_of_each for name in inputs.columns(file).names))


def _as_read(column: pa.ChunkedArray, texts: list[Any]) -> pa.Array | pa.ChunkedArray:
    """The text column, to keep. A chat becomes its transcript, as its spans point into that."""
    if inputs.may_be_chat(column.type) or pa.types.is_union(column.type):
        chats = [text if isinstance(text, Transcript) else None for text in texts]
        return pc.coalesce(pa.array(chats, pa.string()), as_text(column))
    return column


def _holds_strings(schema: pa.Schema, name: str) -> bool:
    found = inputs.resolve(schema.names, (), [name])
    return name in found and schema.field(found[name]).type == pa.string()


def _with_stand_ins(ids: pa.ChunkedArray, table: pa.Table) -> pa.ChunkedArray:
    """A bad row that lost its id gets the default one."""
    is_lost = pc.and_(ids.is_null(), table[ROW_ERROR].is_valid())
    return pc.if_else(is_lost, table[DEFAULT_ID], as_text(ids))


def _fail_rows(cells: dict[str, list[Any]], errors: list[str | None]) -> None:
    for role in cells.keys() & {"text", "summary"}:
        pairs = zip(cells[role], errors, strict=True)
        cells[role] = [Unusable(error) if error else cell for cell, error in pairs]


def strings(cells: list[Any]) -> list[str | None]:
    return [cell if isinstance(cell, str) else None for cell in cells]
