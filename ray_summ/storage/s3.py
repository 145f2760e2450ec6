"""The store on S3, or on any server that speaks its protocol.

It uses boto3 directly, since pyarrow's S3 filesystem has no conditional writes or object versions.
"""

import io
import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

from botocore.exceptions import ClientError

from ray_summ.storage.read_ahead import ReadAhead
from ray_summ.storage.s3_client import BROKEN_DOWNLOAD, checksum, code_of, s3_client, server
from ray_summ.storage.store import (
    PAGE,
    Entry,
    FileChanged,
    Range,
    Skip,
    Store,
    StoreError,
    Unreadable,
)

_KEYS_PER_REQUEST = 1000
_PRUNED_AT_ONCE = 200
_TRIES = 3
_CONDITION_FAILED = ("PreconditionFailed", "NoSuchKey")

Json = dict[str, Any]


class Versioned(NamedTuple):
    data: bytes
    version: str
    age: float
    """Seconds since it was written, by the server's clock alone; good to about a second."""


def _requester_pays() -> bool:
    return os.environ.get("AWS_REQUEST_PAYER", "").lower() == "requester"


@dataclass(frozen=True)
class S3Store(Store):
    requester_pays: bool = field(default_factory=_requester_pays, repr=False)
    """Kept here so that it reaches a cluster's workers, whose environment is their own."""

    def read(self, name: str) -> bytes:
        return self._download(name)[0]

    def open(self, file: str | Entry) -> BinaryIO:
        if entry := self.stat(file) if isinstance(file, str) else file:
            return self.open_ranges(entry, ())
        raise FileNotFoundError(self.uri_of(str(file)))

    def open_ranges(self, entry: Entry, ranges: Iterable[Range]) -> BinaryIO:
        return io.BufferedReader(ReadAhead(partial(self._range, entry), entry.size, ranges))

    def write(self, name: str, data: bytes) -> None:
        with self._client("write", name) as client:
            self._put(client, name, data)

    def copy(self, source: str, target: str) -> None:
        original = {"Bucket": self._bucket, "Key": self._key(source)}
        with self._client("copy", source) as client:
            client.copy_object(**self._object(target), CopySource=original)

    def delete(self, names: Iterable[str]) -> None:
        self._delete([{"Key": self._key(name)} for name in names])

    def erase(self, names: Iterable[str]) -> None:
        deleted = self._delete([{"Key": self._key(name)} for name in names])
        # Only a versioned bucket hides a file behind a marker.
        hidden = sorted(item["Key"] for item in deleted if item.get("DeleteMarker"))
        with suppress(StoreError):
            for _, keys in groupby(hidden, posixpath.dirname):
                self._delete_versions(set(keys))

    def prune(self, name: str) -> None:
        """Deletes, in two requests, the latest old versions of a file that this process writes.

        Does nothing in a bucket that keeps none, or that has refused.
        """
        if server().prunable.get(self._bucket):
            try:
                self._delete_versions({self._key(name)}, _PRUNED_AT_ONCE)
            except StoreError as error:
                server().prunable[self._bucket] = error.transient

    def stat(self, name: str) -> Entry | None:
        try:
            with self._client("read", name) as client:
                reply = client.head_object(**self._object(name))
            return Entry(name, reply["ContentLength"], _version(reply))
        except FileNotFoundError:
            if self._bucket not in server().buckets:
                self._check_access(name)
            return None
        except StoreError as error:
            if error.transient:
                raise
        # The reply to HEAD has no body to say why. A listing tells, or else finds the file.
        return next((entry for entry in self._listing(name, "/") if entry.name == name), None)

    def children(self) -> list[str]:
        with self._client("list", "") as client:
            options = {"Prefix": self._key(""), "Delimiter": "/", "MaxKeys": PAGE}
            page = client.list_objects_v2(**self._request, **options)
        folders = [item["Prefix"] for item in page.get("CommonPrefixes", [])]
        keys = folders + [item["Key"] for item in page.get("Contents", [])]
        return [key.removeprefix(self._key("")) for key in keys]

    def read_versioned(self, name: str) -> Versioned:
        data, reply = self._download(name)
        now = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])
        return Versioned(data, _version(reply), (now - reply["LastModified"]).total_seconds())

    def write_if(self, name: str, data: bytes, version: str | None) -> str | None:
        """Replaces the file only if it is at `version`, or creates it only if that is None.

        Returns the new version, or None if another writer came first. A version is a hash of the
        content, so `data` must differ between writers and between writes. Some servers accept any
        `version` for a file that is gone: release a lease by rewriting it, not by deleting it.
        """
        for _ in range(_TRIES):
            bare, conflict = server().bare_etags, False
            try:
                if written := self.write_once_if(name, data, version):
                    return written
            except _ConflictError:
                conflict = True
            found = current = None
            with suppress(FileNotFoundError):
                found, current, _age = self.read_versioned(name)
            # When a reply is lost the request is sent again, and then conflicts with itself.
            if found == data:
                return current
            if current != version:
                return None
            if version and not conflict:  # The condition holds, so its spelling was refused.
                server().bare_etags = not bare
        message = f"Cannot write {self.uri_of(name)}: the server refuses a conditional write"
        raise StoreError(f"{message} although its condition holds.", transient=conflict)

    def write_once_if(self, name: str, data: bytes, version: str | None) -> str | None:
        """`write_if` without asking why it was refused."""
        condition = {"IfNoneMatch": "*"}
        if version:
            condition = {"IfMatch": version.strip('"') if server().bare_etags else version}
        with self._client("write", name) as client:
            try:
                return self._put(client, name, data, **condition)
            except ClientError as error:
                if code_of(error) == "ConditionalRequestConflict":
                    message = f"Cannot write {self.uri_of(name)}: another write is under way."
                    raise _ConflictError(message, transient=True) from None
                if code_of(error) not in _CONDITION_FAILED:
                    raise
        return None

    def _put(self, client: Any, name: str, data: bytes, **condition: str) -> str:
        request = self._object(name) | checksum(self._bucket, data) | condition
        reply = client.put_object(**request, Body=data)
        if reply.get("VersionId", "null") != "null":
            server().prunable.setdefault(self._bucket, True)
        return _version(reply)

    def _delete(self, objects: Sequence[Json]) -> Sequence[Json]:
        deleted = []
        for start in range(0, len(objects), _KEYS_PER_REQUEST):
            request = {"Objects": objects[start : start + _KEYS_PER_REQUEST]}
            with self._client("delete in", "") as client:
                reply = client.delete_objects(**self._request, Delete=request)
                # The request succeeds even if every key in it was refused.
                for failure in reply.get("Errors", []):
                    raise ClientError({"Error": failure}, "DeleteObjects")
            deleted += reply.get("Deleted", [])
        return deleted

    def _delete_versions(self, keys: set[str], most: int | None = None) -> None:
        """All but a current one, which another writer may have just made."""
        versions, markers = [], []
        prefix = os.path.commonprefix(sorted(keys))  # noqa: RUF071 (S3 matches characters.)
        with self._client("list", "") as client:
            for page in client.get_paginator("list_object_versions").paginate(
                **self._request, Prefix=prefix, MaxKeys=most or _KEYS_PER_REQUEST
            ):
                versions += [item for item in page.get("Versions", []) if not item["IsLatest"]]
                markers += page.get("DeleteMarkers", [])
                if most:  # Versions may remain, which a current marker must go on hiding.
                    markers = [item for item in markers if not item["IsLatest"]]
                    break
        # Markers go last: without its marker, a version that could not be deleted would be back.
        for items in (versions, markers):
            wanted = [item for item in items if item["Key"] in keys]
            self._delete([{"Key": item["Key"], "VersionId": item["VersionId"]} for item in wanted])

    def _entries(self, prefix: str, skip: Skip) -> Iterator[Entry]:
        # Consoles make an empty object to stand for a folder.
        return (entry for entry in self._listing(prefix) if entry.name.rpartition("/")[2])

    def _listing(self, prefix: str, delimiter: str = "") -> Iterable[Entry]:
        """A directory bucket lists only whole folders, and in no order."""
        options = {"Delimiter": delimiter} if delimiter else {}
        try:
            return [entry for page in self._pages(prefix, **options) for entry in page]
        except StoreError as error:
            if error.transient or _folder(prefix) == prefix:
                raise
        pages = self._pages(_folder(prefix), **options)
        return [entry for page in pages for entry in page if entry.name.startswith(prefix)]

    def _check_access(self, name: str) -> None:
        """Raises what is wrong with the bucket or the credentials, rather than with one file."""
        next(self._pages(_folder(name), MaxKeys=1))

    def _pages(self, prefix: str, **options: Any) -> Iterator[Iterable[Entry]]:
        root = len(self._key(""))
        request = self._request | {"Prefix": self._key(prefix), "MaxKeys": _KEYS_PER_REQUEST}
        with self._client("list", prefix) as client:
            for page in client.get_paginator("list_objects_v2").paginate(**request | options):
                server().buckets.add(self._bucket)
                items = page.get("Contents", [])
                yield [Entry(item["Key"][root:], item["Size"], _version(item)) for item in items]

    def _range(self, entry: Entry, start: int, stop: int) -> bytes:
        try:
            data, reply = self._download(entry.name, Range=f"bytes={start}-{stop - 1}")
        except Unreadable:
            self._check_access(entry.name)
            raise
        # Checked here, since servers disagree on how If-Match is spelled, and some ignore it.
        if _version(reply) != entry.version or len(data) != stop - start:
            raise FileChanged.at(self.uri_of(entry.name))
        return data

    def _download(self, name: str, **options: str) -> tuple[bytes, Json]:
        """botocore retries a request, but not a body that breaks off after the headers."""
        tries = _TRIES
        with self._client("read", name) as client:
            while True:
                reply = client.get_object(**self._object(name), **options)
                try:
                    return reply["Body"].read(), reply
                except BROKEN_DOWNLOAD:
                    if not (tries := tries - 1):
                        raise

    @property
    def _bucket(self) -> str:
        return self.uri.split("/")[2]

    @property
    def _request(self) -> Json:
        payer = {"RequestPayer": "requester"} if self.requester_pays else {}
        return {"Bucket": self._bucket} | payer

    def _key(self, name: str) -> str:
        return self.uri_of(name).split("/", 3)[3]

    def _object(self, name: str) -> Json:
        return self._request | {"Key": self._key(name)}

    def _client(self, action: str, name: str) -> AbstractContextManager[Any]:
        return s3_client(action, self.uri_of(name))


class _ConflictError(StoreError):
    """Two conditional writes met, and both may have been refused."""


def _version(item: Json) -> str:
    """The ETag in one spelling: some servers quote it in one reply and not in another."""
    return '"{}"'.format(item.get("ETag", "").removeprefix("W/").strip('"'))


def _folder(name: str) -> str:
    return name[: name.rfind("/") + 1]
