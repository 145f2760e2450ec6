import random
from contextlib import suppress
from pathlib import Path

import pytest

from ray_summ import UserError
from ray_summ.storage.locations import open_store
from ray_summ.storage.output import cache
from ray_summ.storage.output.cache import CacheIndex, CacheReader, cache_bytes, fingerprint
from ray_summ.text.markup.chats import transcript


@pytest.mark.parametrize("spill_bytes", [0, 1 << 30])
def test_entries_are_found_in_any_order_across_files(tmp_path, monkeypatch, spill_bytes):
    monkeypatch.setattr(cache, "_SPILL_BYTES", spill_bytes)
    store, chance, known = open_store(tmp_path), random.Random(0), {}
    for name, size in zip("abcd", (300, 0, 1, 300), strict=True):
        # Zero bytes at the end, which NumPy's strings drop, must not matter.
        entries = {chance.randbytes(15) + b"\0": chance.randbytes(n + 1) for n in range(size)}
        store.write(name, cache_bytes(list(entries), list(entries.values()), {}))
        known |= entries
    recall = CacheReader(store, CacheIndex.of(store, "abcd"))
    for _ in range(3):
        wanted = [*chance.choices(list(known), k=200), b"\xff" * 16, b"\0" * 15 + b"\1"]
        assert recall(wanted) == [known.get(each) for each in wanted]


def test_fingerprints_tell_apart_what_only_looks_alike():
    rows = [("None", None), (None, None), ("", None), ("", ""), ("ab", "c"), ("b", "ca"), (1, None)]
    assert len({fingerprint(*row) for row in rows}) == len(rows)


def test_fingerprints_tell_apart_chats_that_read_alike():
    one = transcript([{"from": "A", "text": "Hi\nB: Ho"}])
    two = transcript([{"from": "A", "text": "Hi"}, {"from": "B", "text": "Ho"}])
    assert one == two == "A: Hi\nB: Ho"
    assert len(set(map(fingerprint, [one, two, "A: Hi\nB: Ho"]))) == 3


def test_a_damaged_cache_is_named_and_never_misread(tmp_path):
    store = open_store(tmp_path)
    data = cache_bytes([b"f" * 16], [b"the entry"], {})
    store.write("a", data.replace(b"the entry", b"the other"))
    with pytest.raises(UserError, match="a is damaged"):
        cache.read_entries(store, "a")
    assert CacheReader(store, CacheIndex.of(store, ["a", "missing"]))([b"f" * 16]) == [None]


def test_no_flipped_bit_makes_a_cache_give_a_wrong_answer(tmp_path):
    store, chance = open_store(tmp_path), random.Random(0)
    prints, entries = [b"f" * 16, b"g" * 16], [b"one", b"another"]
    data = cache_bytes(prints, entries, {"tally": b"2 rows"})
    for at in range(len(data)):
        flipped = data[at] ^ 1 << chance.randrange(8)
        (tmp_path / "a").write_bytes(data[:at] + bytes([flipped]) + data[at + 1 :])
        assert CacheReader(store, CacheIndex.of(store, ["a"]))(prints) in (entries, [None, None])
        with suppress(UserError):
            assert cache.read_notes(store, "a")["tally"] == b"2 rows"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Linux has a device that is always full")
def test_a_full_temporary_disk_is_named(tmp_path):
    store = open_store(tmp_path)
    store.write("a", cache_bytes([b"f" * 16], [b"the entry"], {}))
    recall = CacheReader(store, CacheIndex.of(store, ["a"]))
    with (
        Path("/dev/full").open("wb", buffering=0) as recall.spill,
        pytest.raises(UserError, match="TMPDIR"),
    ):
        recall([b"f" * 16])
