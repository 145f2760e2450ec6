"""What reading costs on S3, and what a file that cannot be read costs anywhere."""

import gzip
import json
import os
import pickle
import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ray_summ.pipeline.options import SummarizeJob
from ray_summ.pipeline.summarize.job import run
from ray_summ.storage import read_ahead
from ray_summ.storage.inputs import (
    CorruptInput,
    columns,
    list_inputs,
    read,
    read_all,
    sequential,
    split,
)
from ray_summ.storage.inputs.parquet.footer import footer_of
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import StoreError
from tests.s3_proxy import refusal

MIB = 1 << 20
NOBODY = 65534


def encode(name, rows, **options):
    if name.endswith(".gz"):
        return gzip.compress(encode(name[:-3], rows), 1)
    if name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(rows), sink := pa.BufferOutputStream(), **options)
        return sink.getvalue().to_pybytes()
    if name.endswith(".csv"):
        lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
    else:
        lines = map(json.dumps, rows)
    return "".join(f"{line}\n" for line in lines).encode()


def noise(count, length):
    chance = random.Random(0)
    return [{"id": str(n), "text": chance.randbytes(length // 2).hex()} for n in range(count)]


def saved(uri, name, data):
    open_store(uri).write(name, data)
    [file] = list_inputs(f"{uri}/{name}")
    return file


@pytest.mark.parametrize("name", ["x.jsonl", "x.csv"])
def test_a_job_on_20_mib_makes_at_most_30_gets(s3_uri, s3_proxy, name, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    # The bytes are in a column that is not summarized, which leaves the shards as they are.
    rows = [
        {"id": row["id"], "text": "The river rose and the bridge was closed.", "raw": row["text"]}
        for row in noise(1024, 20 * 1024)
    ]
    open_store(s3_uri).write(f"in/{name}", encode(name, rows))
    report = run(SummarizeJob(input=f"{s3_uri}/in", output=f"{s3_uri}/out"))
    assert report["rows"]["total"] == len(rows)
    assert len(s3_proxy.gets()) <= 30


@pytest.mark.parametrize(
    ("name", "options", "most"),
    [
        ("x.jsonl", {}, 1),
        ("x.csv", {}, 1),
        ("x.jsonl.gz", {}, 1),
        ("x.csv.gz", {}, 1),
        ("x.parquet", {}, 2),
        ("x.parquet", {"row_group_size": 10}, 2),
    ],
)
def test_a_piece_is_one_request_for_a_new_worker_and_one_more_for_a_footer(
    s3_uri, s3_proxy, name, options, most
):
    rows = noise(600, 10_000)
    pieces = split(saved(s3_uri, name, encode(name, rows, **options)), 2 * MIB)
    assert len(s3_proxy.gets(name)) <= 4
    found = []
    for piece in pieces:
        s3_proxy.requests.clear()
        forget_what_was_read()
        tables = read(pickle.loads(pickle.dumps(piece)), ["id", "text"])
        found += [row for table in tables for row in table.to_pylist()]
        assert len(s3_proxy.requests) == most
    assert found == rows
    assert len(pieces) >= 3


def forget_what_was_read():
    sequential._parked.clear()
    footer_of.cache_clear()


def test_long_parquet_columns_are_fetched_once_and_an_unwanted_one_never(
    s3_uri, s3_proxy, monkeypatch
):
    monkeypatch.setattr(read_ahead, "MAX_REQUEST_BYTES", 2 * MIB)
    rows = [dict.fromkeys(["text", "raw", "reference"], row["text"]) for row in noise(2500, 2000)]
    options = {"compression": "none", "use_dictionary": False, "write_batch_size": 50}
    file = saved(s3_uri, "x.parquet", encode("x.parquet", rows, **options))
    assert sum(map(len, read_all(file.uri, ["text", "reference"]))) == len(rows)
    assert len(s3_proxy.gets("x.parquet")) == 1 + 3 + 3
    assert sum(request.reply_bytes for request in s3_proxy.gets("x.parquet")) < 0.7 * file.size


def reads(file):
    yield lambda: columns(file)
    for piece in split(file, 100):
        yield lambda piece=piece: list(read(piece, ["text"]))


@pytest.mark.parametrize(
    ("name", "rows", "reply", "cause"),
    [
        ("x.jsonl", 1, refusal(403, "InvalidObjectState"), "archived, as in Glacier"),
        ("x.csv", 300, refusal(403, "AccessDenied"), "not allowed"),
        ("x.parquet", 300, refusal(403, "InvalidObjectState"), "archived, as in Glacier"),
        ("x.csv.gz", 300, refusal(400, "KMS.DisabledException"), "KMS.DisabledException"),
    ],
)
def test_an_object_that_is_refused_for_good_is_one_bad_file_after_one_try(
    s3_uri, s3_proxy, name, rows, reply, cause
):
    file = saved(s3_uri, name, encode(name, noise(rows, 10_000)))
    s3_proxy.rule = lambda request: request.key == name and reply
    for action in reads(file):
        s3_proxy.requests.clear()
        with pytest.raises(CorruptInput, match=f"{name}: cannot be read.*{cause}"):
            action()
        assert len(s3_proxy.gets(name)) == 1


@pytest.mark.parametrize(
    "reply",
    [
        refusal(403, "AccessDenied"),
        refusal(403, "SignatureDoesNotMatch"),
        refusal(400, "ExpiredToken"),
        refusal(404, "NoSuchBucket"),
    ],
)
def test_a_refusal_of_every_request_is_not_blamed_on_a_file(s3_uri, s3_proxy, reply):
    file = saved(s3_uri, "x.jsonl", b'{"text": "a"}')
    s3_proxy.rule = lambda request: reply
    with pytest.raises(StoreError) as caught:
        columns(file)
    assert not caught.value.transient
    assert len(s3_proxy.gets("x.jsonl")) <= 2


def test_a_local_file_without_read_permission_is_one_bad_file():
    with tempfile.TemporaryDirectory() as folder:  # Only their owner can enter pytest's folders.
        Path(folder).chmod(0o755)
        Path(folder, "x.jsonl").write_text('{"text": "a"}')
        Path(folder, "x.jsonl").chmod(0)
        [file], user = list_inputs(folder), os.geteuid()
        os.seteuid(user or NOBODY)  # Root can read anything.
        try:
            for action in reads(file):
                with pytest.raises(CorruptInput, match=r"x\.jsonl: .*Permission denied"):
                    action()
        finally:
            os.seteuid(user)
