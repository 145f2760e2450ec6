"""manifest.json: the files of the last complete run. Replacing it is what commits a run."""

import json
import secrets
from typing import Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from ray_summ.errors import UserError
from ray_summ.storage.output.names import MANIFEST, Part
from ray_summ.storage.store import Store

VERSION = 3


def new_id() -> str:
    return secrets.token_hex(6)


class PublishedFile(BaseModel):
    name: str
    rows: int
    bytes: int
    failed: int | None = None
    """How many of the rows have an error. Format 1 does not say."""
    good_members: int = 0
    """With --group-column, the input rows whose text went into a summary."""
    etag: str | None = None
    """On S3. While it is the same, the file need not be read to know that it is intact."""

    @field_validator("name")
    @classmethod
    def _names_a_part(cls, name: str) -> str:
        if not Part.named_in(name):
            raise ValueError("not the name of a file of rows")
        return name

    @property
    def part(self) -> Part:
        part = Part.named_in(self.name)
        assert part
        return part


class Manifest(BaseModel):
    """Earlier formats read as they are: the members that format 1 lacks have defaults.

    Their rows have no `confidence` of ours, and are never reused or mixed with later ones.
    """

    format: Literal["ray-summ"] = "ray-summ"
    version: Literal[1, 2, 3] = 3
    finished: str
    signature: str
    rows: int
    unreadable_files: int
    unreadable: list[str] = []
    """The names of the input files that could not be read."""
    run: str = "0" * 12
    generation: int = 0
    """How many runs have committed."""
    revision: str = Field(default_factory=new_id)
    """Makes the file differ from every earlier one, since a commit is conditional on its hash."""
    files: list[PublishedFile]

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if not self.files or sum(file.rows for file in self.files) != self.rows:
            raise ValueError("the files do not hold the rows")
        return self

    @classmethod
    def load(cls, store: Store) -> Self | None:
        """None if it is missing, damaged or another program's."""
        try:
            found = json.loads(store.read(MANIFEST))
            if not isinstance(found, dict) or found.get("format") != "ray-summ":
                return None
            if isinstance(version := found.get("version"), int) and version > VERSION:
                raise UserError(f"A later ray-summ wrote {store.uri}: upgrade to continue it.")
            return cls.model_validate(found)
        except (FileNotFoundError, ValueError):
            return None

    def to_json(self) -> bytes:
        written = self.model_dump() | {"version": VERSION, "revision": new_id()}
        return json.dumps(written, indent=1).encode()
