import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ray_summ.storage import claim as claims
from ray_summ.storage.claim import LOCK, Busy, claim
from ray_summ.storage.store import open_store

HOLD = """
import sys, time
from ray_summ.storage.claim import claim
from ray_summ.storage.store import open_store
with claim(open_store(sys.argv[1])):
    print(flush=True)
    time.sleep(600)
"""


@pytest.fixture
def store(any_uri, monkeypatch):
    monkeypatch.setattr(claims, "HEARTBEAT_SECONDS", 0.2)
    return open_store(any_uri)


def test_of_several_runs_at_once_one_gets_the_output(store):
    tried = threading.Barrier(4)

    def contend(_):
        try:
            with claim(store):
                tried.wait(60)
                return True
        except Busy:
            tried.wait(60)
            return False

    for _ in range(2):  # A new output, and then one that was released.
        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(contend, range(4))) == 1


def test_a_killed_runs_claim_passes_to_the_next(store, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", HOLD, store.uri], stdout=subprocess.PIPE) as run:
        try:
            assert run.stdout.readline()
            with pytest.raises(Busy), claim(store):
                pass
        finally:
            run.kill()
    monkeypatch.setattr(claims, "LEASE_SECONDS", 1)
    with claim(store) as held:
        held.write("mine", b"1")
    assert store.read("mine") == b"1"


def test_a_run_that_stalled_and_lost_its_lease_cannot_commit(s3_uri, monkeypatch):
    store = open_store(s3_uri)
    monkeypatch.setattr(claims._Lease, "beat_until", lambda *_: None)
    monkeypatch.setattr(claims, "LEASE_SECONDS", -1)
    with claim(store) as stalled:
        with claim(store) as later:
            later.write("manifest", b"later")
        with pytest.raises(Busy):
            stalled.write("manifest", b"stalled")
    assert store.read("manifest") == b"later"


def test_a_beat_whose_reply_was_lost_does_not_cost_the_lease(s3_uri):
    store = open_store(s3_uri)
    with claim(store) as held:
        store.write(LOCK, store.read(LOCK) + b" ")
        held.write("manifest", b"mine")
    assert store.read("manifest") == b"mine"
