import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ray_summ.storage import locking
from ray_summ.storage.locations import open_store
from ray_summ.storage.locking import LOCK, Busy, lock_output
from ray_summ.storage.store import StoreError
from tests.s3_proxy import refusal

HOLD = """
import sys, time
from ray_summ.storage.locking import lock_output
from ray_summ.storage.locations import open_store
with lock_output(open_store(sys.argv[1])):
    print(flush=True)
    time.sleep(600)
"""


@pytest.fixture
def store(any_uri, monkeypatch):
    monkeypatch.setattr(locking, "HEARTBEAT_SECONDS", 0.2)
    return open_store(any_uri)


def test_of_several_runs_at_once_one_gets_the_output(store):
    tried = threading.Barrier(4)

    def contend(_):
        try:
            with lock_output(store):
                tried.wait(60)
                return True
        except Busy:
            tried.wait(60)
            return False

    for _ in range(2):  # A new output, and then one that was released.
        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(contend, range(4))) == 1


def test_a_killed_runs_lock_passes_to_the_next(store, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", HOLD, store.uri], stdout=subprocess.PIPE) as run:
        try:
            assert run.stdout.readline()
            with pytest.raises(Busy), lock_output(store):
                pass
        finally:
            run.kill()
    monkeypatch.setattr(locking, "LEASE_SECONDS", 1)
    with lock_output(store) as lock:
        lock.check()


def test_a_run_that_stalled_and_lost_its_lease_finds_out(s3_uri, monkeypatch):
    store = open_store(s3_uri)
    monkeypatch.setattr(locking._Lease, "beat_until", lambda *_: None)
    monkeypatch.setattr(locking, "LEASE_SECONDS", -1)
    with lock_output(store) as stalled:
        with lock_output(store) as later:
            with pytest.raises(Busy):
                stalled.check()
            later.check()
        with pytest.raises(Busy):
            stalled.check()


def test_a_beat_whose_reply_was_lost_does_not_cost_the_lease(s3_uri):
    store = open_store(s3_uri)
    with lock_output(store) as lock:
        store.write(LOCK, store.read(LOCK) + b" ")
        lock.check()
        assert store.read(LOCK).endswith(b'"held": true}')


@pytest.fixture
def still(s3_uri, monkeypatch):
    """A store whose leases beat only when they are told to."""
    monkeypatch.setattr(locking, "HEARTBEAT_SECONDS", 600)
    return open_store(s3_uri)


class Beats:
    """Stands for the event that ends a heartbeat, and lets this many beats pass at once."""

    def __init__(self, count):
        self.left = count

    def wait(self, seconds):
        self.left -= 1
        return self.left < 0


def test_a_lease_holds_on_a_server_that_wants_etags_without_quotes(still, s3_proxy):
    def ceph(request):
        return '"' in request.headers.get("If-Match", "") and refusal(412, "PreconditionFailed")

    s3_proxy.rule = ceph
    with lock_output(still) as lock:
        lock.beat_until(Beats(2))
        lock.check()
    assert b'"held": false' in still.read(LOCK)


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_a_server_that_ignores_a_condition_is_refused_before_the_work(still, s3_proxy, header):
    s3_proxy.rule = lambda request: request.headers.__delitem__(header)
    with pytest.raises(StoreError, match=f"ignores {header} on a write"), lock_output(still):
        pytest.fail("The work began.")
    assert b'"held": false' in still.read(LOCK)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusal(412, "PreconditionFailed"), "although its condition holds"),
        (refusal(501, "NotImplemented"), "lacks a feature"),
    ],
)
@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_a_server_that_takes_no_condition_is_refused_before_the_work(
    still, s3_proxy, header, reply, cause
):
    s3_proxy.rule = lambda request: header in request.headers and reply
    with pytest.raises(StoreError, match=cause), lock_output(still):
        pytest.fail("The work began.")


@pytest.mark.parametrize("damage", [b"", b'{"held": tr', b"\xff\x00\xfe", b"[1]", b"null"])
def test_a_damaged_lock_is_taken(store, damage):
    store.write(LOCK, damage)
    with lock_output(store) as lock:
        lock.check()
        with pytest.raises(Busy), lock_output(store):
            pass


def test_a_lease_that_is_overwritten_or_deleted_blames_no_other_run(still, s3_proxy):
    with lock_output(still) as lock:
        still.write(LOCK, b"")
        with pytest.raises(StoreError, match="lock was overwritten during the run"):
            lock.check()
    with lock_output(still) as lock:
        still.delete([LOCK])
        # As on AWS. MinIO accepts the write.
        s3_proxy.rule = lambda r: "If-Match" in r.headers and refusal(404, "NoSuchKey")
        lock.beat_until(Beats(1))
        s3_proxy.rule = lambda request: None
        with pytest.raises(StoreError, match="lock was deleted during the run"):
            lock.check()


def test_a_lease_that_ran_out_says_why_it_was_not_renewed(still, s3_proxy, monkeypatch):
    with lock_output(still) as lock:
        s3_proxy.rule = lambda request: refusal(400, "ExpiredToken")
        lock.beat_until(Beats(1))
        s3_proxy.rule = lambda request: None
        monkeypatch.setattr(locking, "LEASE_SECONDS", -1)
        with (
            lock_output(still),
            pytest.raises(Busy, match=r"did not renew.*credentials have expired"),
        ):
            lock.check()


def test_the_lease_leaves_few_versions_and_clears_old_ones(versioned_uri, still, s3_client):
    def versions():
        return len(s3_client.list_object_versions(Bucket=versioned_uri[5:])["Versions"])

    for _ in range(5):
        still.write(LOCK, b"{}")
    with lock_output(still) as lock:
        lock.beat_until(Beats(32))
        assert versions() <= 15
        lock.check()
    assert versions() == 1


def test_the_lease_needs_no_permission_to_delete_versions(versioned_uri, still, s3_proxy):
    s3_proxy.rule = lambda request: request.method == "POST" and refusal(403, "AccessDenied")
    with lock_output(still) as lock:
        lock.beat_until(Beats(32))
        lock.check()
    assert sum(request.method == "POST" for request in s3_proxy.requests) == 1
    assert b'"held": false' in still.read(LOCK)
