"""A part's file of rows: plain Parquet, whose footer records where the rows came from."""

import hashlib
import io
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ray_summ.errors import UserError
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.locations import open_store
from ray_summ.storage.output.manifest import VERSION, Manifest, PublishedFile
from ray_summ.storage.output.names import MANIFEST, Part
from ray_summ.storage.store import Store, StoreError

_ORIGIN = "ray_summ"

Sources = Sequence[tuple[str, int]]
"""The input files that some rows came from, in the rows' order: each one's name and row count."""


class Origin(NamedTuple):
    identity: str
    """A hash of all the settings that decided the rows."""
    sources: Sources | None
    """None for groups, whose members can lie in any file, and in an output of format 1."""


class Damaged(StoreError):  # noqa: N818
    """A file of the output is missing, or is not what was written."""


def encode_rows(table: pa.Table, origin: Origin) -> tuple[bytes, str]:
    """The file and its digest."""
    file = io.BytesIO()
    with pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        footer = {"version": VERSION, **origin._asdict()}
        writer.add_key_value_metadata({_ORIGIN: json.dumps(footer)})
    return file.getvalue(), _digest(file.getvalue())


def read_rows(store: Store, name: str) -> tuple[pa.Table, Origin]:
    file = pq.ParquetFile(pa.BufferReader(_checked(store, name)))
    footer = json.loads(file.metadata.metadata.get(_ORIGIN.encode(), "{}"))
    table = file.read(use_threads=False).replace_schema_metadata()
    return table, Origin(footer.get("identity", ""), footer.get("sources"))


def is_intact(store: Store, name: str) -> bool:
    with suppress(Damaged):
        return bool(_checked(store, name))
    return False


def describe(store: Store, name: str, size: int) -> PublishedFile:
    """The manifest's entry for a file, from the file itself."""
    table, _ = read_rows(store, name)
    failed = len(table) - table["error"].null_count
    _, good = count_members(table)
    return PublishedFile(name=name, rows=len(table), bytes=size, failed=failed, good_members=good)


def count_members(table: pa.Table) -> tuple[int, int]:
    """For grouped rows: all their members, and those whose text went into a summary."""
    if "members" not in table.column_names:
        return 0, 0
    members = table["members"]
    summarized = pc.list_flatten(members.filter(table["error"].is_null()))
    with_text = pc.less(*(pc.struct_field(summarized, edge) for edge in ("start", "end")))
    return len(pc.list_flatten(members)), pc.sum(with_text, min_count=0).as_py()


def read(output: str | os.PathLike[str]) -> pa.Table:
    """The rows of the last complete run in an output folder, local or s3://.

    It is safe while a job runs, and after one was killed: rows of two runs are never mixed.
    """
    store, tables, tried = open_store(output), dict[str, pa.Table](), None

    def fetch(file: PublishedFile) -> pa.Table:
        if file.part.content not in tables:
            tables[file.part.content] = read_rows(store, file.name)[0]
        return tables[file.part.content]

    while manifest := Manifest.load(store):
        try:
            return pa.concat_tables(concurrently(fetch, manifest.files))
        except Damaged:
            # If the manifest has changed, a later run has committed and deleted the file.
            if manifest.files == tried:
                raise
            tried = manifest.files
    raise UserError(
        f"There is no finished run in {store.uri}: its {MANIFEST} is missing or damaged. "
        "Give the job's --output, or run the job again."
    )


def _checked(store: Store, name: str) -> bytes:
    advice = "Run the job again, which repairs it."
    try:
        data = store.read(name)
    except FileNotFoundError:
        raise Damaged(f"{store.uri_of(name)} is missing. {advice}") from None
    if not ((part := Part.named_in(name)) and part.digest == _digest(data)):
        raise Damaged(f"{store.uri_of(name)} is damaged. {advice}")
    return data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:8]
