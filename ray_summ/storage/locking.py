"""One run at a time on an output: a file lock on a disk, a lease on S3.

filelock would replace only the one call of `flock`: it has no lock for S3.
"""

import fcntl
import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ray_summ.errors import UserError
from ray_summ.storage.local import LocalStore
from ray_summ.storage.store import Store, StoreError

if TYPE_CHECKING:
    from ray_summ.storage.s3 import S3Store

LOCK = "_work/lock"
HEARTBEAT_SECONDS = 2.0
LEASE_SECONDS = 20.0
_BEATS_PER_PRUNING = 15


class Busy(UserError):  # noqa: N818
    """Another run has the output."""

    @classmethod
    def at(cls, store: Store) -> "Busy":
        return cls(f"Another run is writing {store.uri}. Wait for it, or choose another output.")


class OutputLock:
    """A held lock. On a disk it lasts as long as the process, so `check` has nothing to do."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def check(self) -> None:
        """Raises Busy if another run has taken over, and StoreError if that cannot be known."""


@contextmanager
def lock_output(store: Store) -> Iterator[OutputLock]:
    """Raises Busy if a live run holds the lock. A dead run's lock is taken over."""
    if isinstance(store, LocalStore):
        with _locked(store):
            yield OutputLock(store)
        return
    lease = _Lease(cast("S3Store", store))
    lease.acquire()
    ended = threading.Event()
    heartbeat = threading.Thread(target=lease.beat_until, args=[ended], daemon=True)
    heartbeat.start()
    try:
        lease.check_server()
        yield lease
    finally:
        ended.set()
        heartbeat.join()
        with suppress(UserError):  # Then it lapses by itself.
            lease.renew(held=False)
            lease.store.prune(LOCK)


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


class _Lease(OutputLock):
    """A lock file that its owner renews with a heartbeat, each a conditional write (If-Match)."""

    store: "S3Store"

    def __init__(self, store: "S3Store") -> None:
        super().__init__(store)
        self.owner = uuid.uuid4().hex
        self.beats = 0
        self.version: str | None = None
        self.mutex = threading.RLock()
        self.renewed = time.time()  # Unlike the monotonic clock, this counts a machine's sleep.
        self.last_error: StoreError | None = None
        """Why the last beat failed."""
        self.lost: UserError | None = None

    def acquire(self) -> None:
        """Watches a lease that is held: a live owner renews it, and a dead one's runs out."""
        seen = version = None
        try:
            while True:
                data, version, age = self.store.read_versioned(LOCK)
                if not _parsed(data).get("held") or age > LEASE_SECONDS:
                    break
                if seen not in (None, version):
                    raise Busy.at(self.store)
                seen = version
                time.sleep(HEARTBEAT_SECONDS / 2)
        except FileNotFoundError:
            version = None
        self.version = self.store.write_if(LOCK, self._next_beat(), version)
        if self.version is None:
            raise Busy.at(self.store)
        self.renewed = time.time()

    def check_server(self) -> None:
        """Tries conditional writes: many servers ignore the condition, or always refuse."""
        with self.mutex:
            stale = self.version
            self.renew()
            for header, version in (("If-None-Match", None), ("If-Match", stale)):
                if written := self.store.write_once_if(LOCK, self._next_beat(), version):
                    self.version = written
                    raise StoreError(
                        f"The server of {self.store.uri} ignores {header} on a write, so it "
                        "cannot keep two runs apart. Upgrade it, or write the output elsewhere."
                    )

    def renew(self, held: bool = True) -> None:
        with self.mutex:
            if self.lost:
                raise self.lost
            data = self._next_beat(held)
            try:
                self.version = self.store.write_if(LOCK, data, self.version) or self._regain(data)
            except StoreError as error:
                self.last_error = error
                raise
            self.renewed, self.last_error = time.time(), None

    def beat_until(self, ended: threading.Event) -> None:
        for beat in count(1):
            if ended.wait(HEARTBEAT_SECONDS) or self.lost:
                return
            with suppress(UserError):  # `check` reports what does not pass.
                self.renew()
                if beat % _BEATS_PER_PRUNING == 0:
                    self.store.prune(LOCK)

    def check(self) -> None:
        self.renew()

    def _next_beat(self, held: bool = True) -> bytes:
        self.beats += 1
        lease = {"version": 1, "owner": self.owner, "beat": self.beats, "held": held}
        return json.dumps(lease).encode()

    def _regain(self, data: bytes) -> str:
        """Retries a refused renewal: a heartbeat that seemed to fail may have been written."""
        owner, what = None, "deleted"
        with suppress(FileNotFoundError):
            found = self.store.read_versioned(LOCK)
            owner, what = _parsed(found.data).get("owner"), "overwritten"
            if owner == self.owner and (version := self.store.write_if(LOCK, data, found.version)):
                return version
        if owner:
            silence = f"This run did not renew its lease for {time.time() - self.renewed:.0f} s."
            self.lost = Busy(f"{Busy.at(self.store)} {silence} {self.last_error or ''}".rstrip())
        else:
            self.lost = StoreError(
                f"{self.store.uri_of(LOCK)} was {what} during the run. Run again."
            )
        raise self.lost


def _parsed(data: bytes) -> dict[str, Any]:
    """A damaged lease is nobody's: if it had a live owner, that one's next beat is refused."""
    with suppress(ValueError, RecursionError):
        if isinstance(lease := json.loads(data), dict):
            return lease
    return {}
