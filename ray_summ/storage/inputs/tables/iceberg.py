"""The current snapshot of an Iceberg table.

The library decodes the manifests, but fetches nothing: its own FileIO would take an endpoint, a
proxy or a class to load from the table's properties.
"""

import io
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
from pyiceberg import manifest as avro
from pyiceberg.avro.file import AvroFile
from pyiceberg.io import InputFile
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFileContent, FileFormat, ManifestEntry, ManifestEntryStatus
from pyiceberg.table.delete_file_index import DeleteFileIndex
from pyiceberg.table.metadata import TableMetadata, TableMetadataUtil
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.transforms import IdentityTransform

from ray_summ.storage.inputs.tables.deletes import PositionDeletes, StoredVector
from ray_summ.storage.inputs.tables.iceberg_versions import current_metadata, read_metadata
from ray_summ.storage.inputs.tables.projection import Column, bare_type, children_of, field_id
from ray_summ.storage.inputs.tables.snapshot import (
    DataFile,
    Deletes,
    Snapshot,
    key_of,
    located,
    refusal,
    respelled,
    volume,
)
from ray_summ.storage.locations import open_store

# The library reads manifests as version 2, which leaves out where a deletion vector lies.
_VERSION: Any = 3
_V3_FIELDS = [field.name for field in avro.DATA_FILE_TYPE[_VERSION].fields]
_VECTOR_OF, _VECTOR_OFFSET = map(_V3_FIELDS.index, ["referenced_data_file", "content_offset"])


def snapshot(folder: str, name: str | None = None) -> Snapshot:
    """From the metadata file `name` in `folder`, or else from the current one there."""
    store = open_store(folder)
    metadata = TableMetadataUtil.parse_obj(
        read_metadata(store, name) if name else current_metadata(store)
    )
    table = _Table(metadata, _root(metadata, folder))
    return Snapshot(table.root, table.columns(), list(table.files()))


def _root(metadata: TableMetadata, folder: str) -> str:
    """Where the table is now. It still names its old place if it was copied or moved."""
    elsewhere = respelled(metadata.properties.get("write.metadata.path", ""))
    if elsewhere and os.path.realpath(elsewhere) == os.path.realpath(folder):
        return located(metadata.location, folder).rstrip("/")
    return folder.rpartition("/")[0]


@dataclass(frozen=True)
class _Table:
    metadata: TableMetadata
    root: str

    def columns(self) -> tuple[Column, ...]:
        mapping = self.metadata.name_mapping() or ()
        names = {mapped.field_id: tuple(mapped.names) for mapped in _flattened(list(mapping))}
        schema = self.metadata.schema()

        def column(field: pa.Field) -> Column:
            number = field_id(field)
            assert number is not None
            children = tuple(map(column, children_of(field.type)))
            default = _plain(schema.find_field(number).initial_default)
            kind = bare_type(field.type)
            return Column(field.name, kind, number, names.get(number, ()), children, default)

        return tuple(map(column, schema_to_pyarrow(schema)))

    def files(self) -> Iterator[DataFile]:
        entries = defaultdict(list)
        for entry in self._entries():
            entries[entry.data_file.content].append(entry)
        data = entries[DataFileContent.DATA]
        self._check_equality_deletes(data, entries[DataFileContent.EQUALITY_DELETES])
        index, vectors = DeleteFileIndex(), {}
        for entry in entries[DataFileContent.POSITION_DELETES]:
            if (file := entry.data_file).file_format == FileFormat.PUFFIN:
                key = key_of(self._locate(file.file_path))
                vector = StoredVector(key, file[_VECTOR_OFFSET], file.record_count)
                vectors[file[_VECTOR_OF]] = vector
            else:
                index.add_delete_file(entry, file.partition)
        identities = self._identities()
        for entry in data:
            file = entry.data_file
            # A vector holds all that was deleted from its file before it, too.
            vector_of = vectors.get(file.file_path)
            yield DataFile(
                self._parquet(file),
                file.file_size_in_bytes,
                (file.spec_id, file.partition),
                {name: _plain(file.partition[at]) for at, name in identities[file.spec_id]},
                (vector_of,) if vector_of else self._position_deletes(entry, index),
            )

    def _position_deletes(
        self, entry: ManifestEntry, index: DeleteFileIndex
    ) -> tuple[Deletes, ...]:
        file = entry.data_file
        found = index.for_data_file(_sequence(entry), file, file.partition)
        keys = sorted(key_of(self._parquet(deletes)) for deletes in found)
        return tuple(PositionDeletes(key, file.file_path) for key in keys)

    def _check_equality_deletes(
        self, data: Sequence[ManifestEntry], deletes: Sequence[ManifestEntry]
    ) -> None:
        """They apply to older files of their partition. Compaction can leave some that do not."""
        latest: dict[Any, int] = defaultdict(int)
        specs = self.metadata.specs()
        for entry in deletes:
            file = entry.data_file
            everywhere = specs[file.spec_id].is_unpartitioned()
            scope = None if everywhere else (file.spec_id, file.partition)
            latest[scope] = max(latest[scope], _sequence(entry))
        for entry in data if deletes else ():
            scope = entry.data_file.spec_id, entry.data_file.partition
            if _sequence(entry) < max(latest[None], latest[scope]):
                raise refusal(
                    self.root,
                    "it has equality deletes, as Flink writes. Compact it first, with Spark's "
                    "rewrite_data_files and the option delete-file-threshold=1",
                )

    def _identities(self) -> dict[int, list[tuple[int, str]]]:
        """For each partition spec, the places of the values that are a column's own."""
        names = {field.field_id: field.name for field in self.metadata.schema().fields}
        return {
            number: [
                (at, names[field.source_id])
                for at, field in enumerate(spec.fields)
                if isinstance(field.transform, IdentityTransform) and field.source_id in names
            ]
            for number, spec in self.metadata.specs().items()
        }

    def _entries(self) -> Iterator[ManifestEntry]:
        if self.metadata.current_snapshot_id is None:
            return iter(())
        if not (current := self.metadata.current_snapshot()):
            raise refusal(self.root, "its metadata lacks its current snapshot")
        manifests = avro.read_manifest_list(self._fetch(current.manifest_list))
        return chain.from_iterable(open_store(self.root).map(self._manifest, manifests))

    def _manifest(self, manifest: avro.ManifestFile) -> list[ManifestEntry]:
        with AvroFile[ManifestEntry](
            self._fetch(manifest.manifest_path),
            avro.MANIFEST_ENTRY_SCHEMAS[_VERSION],
            read_types={-1: ManifestEntry, 2: avro.DataFile},
            read_enums={0: ManifestEntryStatus, 101: FileFormat, 134: DataFileContent},
        ) as reader:
            entries = [entry for entry in reader if entry.status != ManifestEntryStatus.DELETED]
        for entry in entries:
            entry.data_file.spec_id = manifest.partition_spec_id
            if entry.sequence_number is None:
                entry.sequence_number = manifest.sequence_number
        return entries

    def _fetch(self, uri: str) -> InputFile:
        location = self._locate(uri)
        return _Fetched(location, open_store(volume(location)).read(key_of(location)))

    def _parquet(self, file: avro.DataFile) -> str:
        if file.key_metadata or file.file_format != FileFormat.PARQUET:
            kind = "encrypted" if file.key_metadata else file.file_format.name
            raise refusal(self.root, f"it has {kind} files. Rewrite it as plain Parquet")
        return self._locate(file.file_path)

    def _locate(self, uri: str) -> str:
        path, old_root = respelled(uri), respelled(self.metadata.location).rstrip("/")
        if path.startswith(f"{old_root}/"):
            path = self.root + path.removeprefix(old_root)
        return located(path, self.root)


class _Fetched(InputFile):
    def __init__(self, location: str, data: bytes) -> None:
        super().__init__(location)
        self.data = data

    def __len__(self) -> int:
        return len(self.data)

    def exists(self) -> bool:
        return True

    def open(self, seekable: bool = True) -> Any:
        return io.BytesIO(self.data)


def _sequence(entry: ManifestEntry) -> int:
    return entry.sequence_number or 0


def _flattened(fields: Sequence[MappedField]) -> Iterator[MappedField]:
    for field in fields:
        yield field
        yield from _flattened(field.fields)


def _plain(value: Any) -> Any:
    return value.bytes if isinstance(value, uuid.UUID) else value
