"""One run at a time on an output: a file lock on a disk, a lease on S3."""

import fcntl
import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ray_summ.errors import UserError
from ray_summ.storage.store import LocalStore, Store, StoreError

if TYPE_CHECKING:
    from ray_summ.storage.s3 import S3Store

LOCK = "_work/lock"
HEARTBEAT_SECONDS = 2.0
LEASE_SECONDS = 20.0


class Busy(UserError):  # noqa: N818
    """Another run has the output."""

    @classmethod
    def at(cls, store: Store) -> "Busy":
        return cls(f"Another run is writing {store.uri}. Wait for it, or choose another output.")


class Claim:
    """A lock on a disk is held until the process ends, so there is nothing to check."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def check(self) -> None:
        """Raises Busy if another run has taken over."""

    def write(self, name: str, data: bytes) -> None:
        """Writes, unless another run has taken over."""
        self.store.write(name, data)


@contextmanager
def claim(store: Store) -> Iterator[Claim]:
    """Raises Busy if a live run has the output, and takes it from a dead one."""
    if isinstance(store, LocalStore):
        with _locked(store):
            yield Claim(store)
        return
    lease = _Lease(cast("S3Store", store))
    lease.acquire()
    ended = threading.Event()
    heart = threading.Thread(target=lease.beat_until, args=[ended], daemon=True)
    heart.start()
    try:
        yield lease
    finally:
        ended.set()
        heart.join()
        with suppress(UserError):  # Then it lapses by itself.
            lease.renew(held=False)


@contextmanager
def _locked(store: LocalStore) -> Iterator[None]:
    path = Path(store.uri, LOCK)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a")
    except OSError as error:
        raise StoreError(f"Cannot write in {store.uri}: {error.strerror}.") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy.at(store) from None
        yield


class _Lease(Claim):
    """A file that its owner keeps rewriting, always on condition that nobody else has."""

    store: "S3Store"

    def __init__(self, store: "S3Store") -> None:
        super().__init__(store)
        self.owner = uuid.uuid4().hex
        self.beats = 0
        self.version: str | None = None
        self.turn = threading.Lock()

    def acquire(self) -> None:
        """Watches a lease that is held: a live owner renews it, and a dead one's runs out."""
        seen = None
        with suppress(FileNotFoundError):
            while True:
                data, self.version, age = self.store.read_versioned(LOCK)
                if not json.loads(data or "{}").get("held") or age > LEASE_SECONDS:
                    break
                if seen not in (None, self.version):
                    raise Busy.at(self.store)
                seen = self.version
                time.sleep(HEARTBEAT_SECONDS / 2)
        self.renew()

    def renew(self, held: bool = True) -> None:
        with self.turn:
            self.beats += 1
            lease = {"version": 1, "owner": self.owner, "beat": self.beats, "held": held}
            data = json.dumps(lease).encode()
            version = self.store.write_if(LOCK, data, self.version)
            if version is None:
                # A beat that seemed to fail in an outage may have landed.
                with suppress(FileNotFoundError):
                    found = self.store.read_versioned(LOCK)
                    if self.owner.encode() in found.data:
                        version = self.store.write_if(LOCK, data, found.version)
            if version is None:
                raise Busy.at(self.store)
            self.version = version

    def beat_until(self, ended: threading.Event) -> None:
        with suppress(Busy):
            while not ended.wait(HEARTBEAT_SECONDS):
                with suppress(StoreError):
                    self.renew()

    def check(self) -> None:
        self.renew()

    def write(self, name: str, data: bytes) -> None:
        # Conditional too, since a request can be held up for longer than the lease lasts.
        before = self.store.stat(name)
        self.check()
        if self.store.write_if(name, data, before.version if before else None) is None:
            raise Busy.at(self.store)
