import io
import os
import pickle
import subprocess
import sys
import threading

import pytest

from ray_summ import UserError
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import FileChanged, StoreError


@pytest.fixture
def store(any_uri):
    return open_store(any_uri)


def names(entries):
    return [entry.name for entry in entries]


def test_a_pickled_store_reads_what_was_written(store):
    store.write("a/b c+é%20.bin", b"one")
    copy = pickle.loads(pickle.dumps(store))
    assert copy.read("a/b c+é%20.bin") == b"one"
    assert copy.list() == [store.stat("a/b c+é%20.bin")]


def test_a_missing_file_is_file_not_found(store):
    store.write("gone-not/x", b"")
    assert store.stat("gone") is None
    assert store.stat("gone-not") is None
    for action in (store.read, store.open, lambda name: store.copy(name, "other")):
        with pytest.raises(FileNotFoundError):
            action("gone")


def test_listing_is_recursive_sorted_and_keeps_to_the_folder(store):
    assert store.list() == []
    open_store(store.uri + "-sibling").write("x", b"")
    for name in ("b", "a/z/1", "a/y", "ab"):
        store.write(name, name.encode())
    assert [(e.name, e.size) for e in store.list()] == [
        ("a/y", 3),
        ("a/z/1", 5),
        ("ab", 2),
        ("b", 1),
    ]
    assert names(store.list("a")) == ["a/y", "a/z/1", "ab"]
    assert names(store.list("a/")) == ["a/y", "a/z/1"]
    assert names(store.list(skip=lambda name: "z/" in name)) == ["a/y", "ab", "b"]


def test_open_seeks(store):
    data = bytes(range(256)) * 10_000
    store.write("x", data)
    with store.open(store.stat("x")) as file:
        assert file.seek(-3, io.SEEK_END) == len(data) - 3
        assert file.read(10) == data[-3:]
        file.seek(5)
        assert file.read(2_000_000) == data[5:2_000_005]
        assert file.read() == data[2_000_005:]


def test_a_listed_version_is_never_mixed_with_a_newer_one(store):
    store.write("x", b"old" * 1_000_000)
    with store.open(store.stat("x")) as file:
        assert file.read(3) == b"old"
        store.write("x", b"new" * 1_000_000)
        with pytest.raises(FileChanged, match="folder/x"):
            file.read()


def test_a_copy_outlives_changes_to_its_source(store):
    store.write("x", b"one")
    store.copy("x", "sub/y")
    store.copy("x", "sub/y")
    store.write("x", b"two")
    store.delete(["x", "never-there"])
    assert names(store.list()) == ["sub/y"]
    assert store.read("sub/y") == b"one"


def test_a_reader_never_sees_half_a_file(store):
    contents = [bytes([n]) * 500_000 for n in range(12)]
    store.write("x", contents[0])
    writer = threading.Thread(target=lambda: [store.write("x", data) for data in contents])
    writer.start()
    while writer.is_alive():
        assert store.read("x") in contents
    assert store.read("x") == contents[-1]


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    store.write("x", b"old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match="No space left"):
        store.write("x", b"new")
    assert (names(store.list()), store.read("x")) == (["x"], b"old")


def test_the_version_changes_even_when_size_and_time_are_kept(tmp_path):
    store = open_store(tmp_path)
    store.write("x", b"old")
    before, status = store.stat("x"), (tmp_path / "x").stat()
    while (tmp_path / "x").stat().st_ctime_ns == status.st_ctime_ns:
        (tmp_path / "x").write_bytes(b"new")
        os.utime(tmp_path / "x", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert store.stat("x").version != before.version


def test_links_are_followed_but_not_in_circles(tmp_path):
    open_store(tmp_path).write("elsewhere/x", b"")
    (tmp_path / "root").mkdir()
    (tmp_path / "root/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "root/loop").symlink_to(tmp_path / "root")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "root")
    assert names(open_store(tmp_path / "root").list()) == ["link/x"]
    (tmp_path / "root/broken").symlink_to("nowhere")
    with pytest.raises(StoreError, match="broken is a link"):
        open_store(tmp_path / "root").list()


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    (tmp_path / "precious").touch()
    for name in ("../precious", str(tmp_path / "precious")):
        with pytest.raises(UserError, match="outside"):
            open_store(tmp_path / "out").delete([name])
    assert (tmp_path / "precious").exists()


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "x").touch()
    with pytest.raises(StoreError, match="Not a directory"):
        open_store(tmp_path / "x").list()


@pytest.mark.parametrize(
    "uri",
    [
        "s3://key:hunter2@bucket/x",
        "s3://key:hunter2/more@bucket/x",
        "s3://bucket/x?secret_key=hunter2",
        "https://bucket.example/x?X-Amz-Signature=hunter2",
        "gs://hunter2",
        "s3://",
        "",
    ],
)
def test_a_bad_uri_is_refused_without_repeating_it(uri):
    with pytest.raises(UserError, match="s3://bucket/folder") as caught:
        open_store(uri)
    assert "hunter2" not in str(caught.value)


def test_a_local_store_does_not_import_boto3():
    code = (
        "import sys; from ray_summ.storage.locations import open_store; open_store('.'); "
        "sys.exit('botocore' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
