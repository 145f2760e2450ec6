"""The output folder: what lies in it, and how a finished run replaces the last one.

A shard's result is a *part*: its rows and their cache, two files that are named for their content.
A part is written in the work area, and its rows are published only when the whole run is done.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ValidationError

from ray_summ.errors import UserError
from ray_summ.storage.claim import LOCK, Claim
from ray_summ.storage.store import Store

MANIFEST, REPORT, PAGE = "manifest.json", "report.json", "report.html"
WORK = "_work/"
TOTALS = f"{WORK}totals.json"

_PART = r"([0-9a-f]{16})-([0-9a-f]{16})-([0-9a-f]{8})"
_TEMPORARY = re.compile(r"(^|/)\.([^/]+)\.[0-9a-f]{12}\.tmp$")
_THREADS = 16

T = TypeVar("T")
R = TypeVar("R")


def concurrently(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, for calls that wait on a store. It runs only a few calls ahead of its reader."""
    waiting = iter(items)
    with ThreadPoolExecutor(_THREADS) as pool:
        while batch := list(islice(waiting, 2 * _THREADS)):
            yield from pool.map(function, batch)


class Part(NamedTuple):
    signature: str
    """Of what wrote the summaries."""
    key: str
    """Of the shard."""
    digest: str
    """Of the rows."""

    @classmethod
    def named_in(cls, name: str) -> Self | None:
        return cls(*found.groups()) if (found := re.search(_PART, name)) else None

    def __str__(self) -> str:
        return "-".join(self)

    @property
    def rows(self) -> str:
        return f"{WORK}{self}.rows"

    @property
    def cache(self) -> str:
        return f"{WORK}{self}.cache"


def groups_file(key: str) -> str:
    return f"{WORK}{key}.groups"


class Published(BaseModel):
    name: str
    rows: int
    bytes: int


class Manifest(BaseModel):
    format: Literal["ray-summ"] = "ray-summ"
    version: Literal[1] = 1
    finished: str
    signature: str
    rows: int
    unreadable_files: int
    files: list[Published]


@dataclass(frozen=True)
class Contents:
    """What an output held when it was listed."""

    manifest: Manifest | None
    sizes: dict[str, int]
    cached: list[Part]
    finished: dict[Part, str]
    """Where the rows are, for each part that has both of its files."""

    @property
    def published(self) -> list[Part]:
        """The parts of the last complete run that are still whole."""
        parts = (Part.named_in(file.name) for file in self.manifest.files) if self.manifest else ()
        return [part for part in parts if part and part in self.finished]


@dataclass(frozen=True)
class Output:
    store: Store
    folder: str
    """Where the rows go: "summaries" or "scores"."""

    def published_name(self, place: int, part: Part) -> str:
        return f"{self.folder}/part-{place:06}-{part}.parquet"

    def survey(self) -> Contents:
        """Refuses a folder that holds anything that the job did not write."""
        # Finder leaves its file in any folder that is opened.
        entries = self.store.list(skip=lambda name: name.endswith(".DS_Store"))
        sizes = {entry.name: entry.size for entry in entries}
        manifest = self._manifest() if MANIFEST in sizes else None
        for name in sizes:
            if not self._is_ours(name) or not (manifest or LOCK in sizes):
                raise self._foreign(name)
        stated = {file.name: file.bytes for file in manifest.files} if manifest else {}
        parts = {name: part for name in sizes if (part := Part.named_in(name))}
        finished = {
            part: name
            for name, part in parts.items()
            if part.cache in sizes and (name == part.rows or stated.get(name) == sizes[name])
        }
        cached = [part for name, part in parts.items() if name == part.cache]
        return Contents(manifest, sizes, cached, finished)

    def repair(self, contents: Contents) -> None:
        """Removes what a run that died as it published left beside the manifest's files."""
        if contents.manifest:
            self.store.delete(self._unnamed(contents.sizes, contents.manifest))

    def publish(
        self,
        claim: Claim,
        before: Contents,
        manifest: Manifest,
        sources: Sequence[str],
        documents: Mapping[str, bytes],
    ) -> None:
        """Copies `sources` to the manifest's names, commits, and clears away the rest.

        Old and new files lie side by side from the first copy to the first deletion, so all that
        is slow has been done before.
        """
        names = [file.name for file in manifest.files]
        copies = {new: old for old, new in zip(sources, names, strict=True) if old != new}
        claim.check()
        try:
            list(concurrently(lambda name: self.store.copy(copies[name], name), copies))
            list(concurrently(lambda name: self.store.write(name, documents[name]), documents))
        except BaseException:
            with suppress(UserError):
                claim.check()
                self.store.delete(self._unnamed(copies, before.manifest))
            raise
        claim.write(MANIFEST, manifest.model_dump_json(indent=1).encode())
        self.store.delete(self._unnamed(before.sizes, manifest))
        needed = {LOCK, MANIFEST, REPORT, PAGE, TOTALS, *names}
        needed |= {part.cache for name in names if (part := Part.named_in(name))}
        spent = [
            e.name for e in self.store.list() if e.name not in needed and self._is_ours(e.name)
        ]
        claim.check()
        self.store.delete(spent)

    def _unnamed(self, names: Iterable[str], manifest: Manifest | None) -> set[str]:
        present = {name for name in names if name.startswith(f"{self.folder}/")}
        return present - {file.name for file in (manifest.files if manifest else ())}

    def _is_ours(self, name: str) -> bool:
        name = _TEMPORARY.sub(r"\1\2", name)
        pattern = (
            rf"{self.folder}/part-\d+-{_PART}\.parquet"
            rf"|{WORK}({_PART}\.(rows|cache)|[0-9a-f]{{16}}\.groups)"
        )
        return name in (LOCK, MANIFEST, REPORT, PAGE, TOTALS) or bool(re.fullmatch(pattern, name))

    def _manifest(self) -> Manifest:
        try:
            found = json.loads(self.store.read(MANIFEST))
            if not isinstance(found, dict) or found.get("format") != "ray-summ":
                raise self._foreign(MANIFEST)
            if found.get("version") != 1:
                raise UserError(f"A later ray-summ wrote {self.store.uri}: upgrade to continue it.")
            return Manifest.model_validate(found)
        except (ValueError, ValidationError):
            raise self._foreign(MANIFEST) from None

    def _foreign(self, name: str) -> UserError:
        return UserError(
            f"The output {self.store.uri} holds {name}, which this job did not write. "
            "Move it, or choose a new or empty folder."
        )
