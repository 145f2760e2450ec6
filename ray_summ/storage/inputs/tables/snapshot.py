"""What a table's log says, in the same terms for each kind of table."""

import os
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ray_summ.arrays import Ints
from ray_summ.errors import UserError
from ray_summ.storage.inputs.tables.projection import Column
from ray_summ.storage.store import Store


class Deletes(Protocol):
    """Its repr changes whenever its rows do."""

    def rows(self, store: Store) -> Ints:
        """The deleted rows of one data file, numbered from 0. `store` is the table's `volume`."""


@dataclass(frozen=True)
class DataFile:
    location: str
    size: int
    partition: Hashable
    constants: Mapping[str, Any]
    """The values of columns that the file need not store, by name."""
    deletes: tuple[Deletes, ...]


@dataclass(frozen=True)
class Snapshot:
    root: str
    columns: tuple[Column, ...]
    files: list[DataFile]


def volume(location: str) -> str:
    """The bucket or disk that it lies on: s3://bucket/, or /."""
    return "/".join([*location.split("/")[:3], ""]) if location.startswith("s3://") else "/"


def key_of(location: str) -> str:
    """Its name in its `volume`."""
    return location.removeprefix(volume(location))


def respelled(uri: str) -> str:
    """A URI as Hadoop writes it (s3a://bucket/x, file:/x), as the job's own locations are."""
    return re.sub(r"^s3[an]://", "s3://", re.sub(r"^file:(//)?(?=/(?!/))", "", uri))


def located(uri: str, root: str) -> str:
    """A file that the table at `root` names. It must lie in the same bucket, or on the disk too."""
    location = respelled(uri)
    if not location.startswith(volume(root)):
        # What follows the host is not shown, as it may hold a signature.
        place = re.sub(r"(?<=//)[^/]*@", "", "/".join(re.split("[/?]", location)[:3]))
        raise refusal(
            root,
            f"it has files in {place}, and a table is read only from its own bucket or disk. "
            "Make a full copy of it, such as a deep clone",
        )
    return os.path.normpath(location) if location.startswith("/") else location


def refusal(root: str, why: str) -> UserError:
    return UserError(f"Cannot read the table {root}: {why}.")
