"""Small Parquet and compressed files, whose listed size says little about their text."""

import gzip

import pandas as pd
import pytest

from ray_summ import UserError
from ray_summ.pipeline.columns import Rows
from ray_summ.pipeline.summarize import worker
from ray_summ.pipeline.summarize.dry_run import dry_run
from ray_summ.pipeline.summarize.shards import SLACK
from ray_summ.storage.inputs import files
from tests.pipeline.corpus import expected, json_lines, parquet, rows, text

SHARD_MB = 0.03
MOST_BYTES = SLACK * SHARD_MB * 2**20
LONG = text(0, 3) * 50


@pytest.fixture
def opened(monkeypatch):
    """The name of an input file for each time that it is opened, which on S3 is a request."""
    names, real = [], files._open
    monkeypatch.setattr(files, "_open", lambda file, at: names.append(file.name) or real(file, at))
    return names


@pytest.fixture
def held(monkeypatch):
    """The bytes of text in each shard that was read whole."""
    sizes, real = [], Rows.joined.__func__

    def joined(cls, batches):
        sizes.append(sum(len(cell or "") for rows in batches for cell in rows["text"]))
        return real(cls, batches)

    monkeypatch.setattr(Rows, "joined", classmethod(joined))
    return sizes


def write(site, extension, records, per_file):
    for start in range(0, len(records), per_file):
        some = records[start:][:per_file]
        data = parquet(some) if extension == "parquet" else json_lines(some)
        if extension == "txt.gz":
            data = some[0]["text"].encode()
        site.input.write(
            f"{start:03}.{extension}", gzip.compress(data) if "gz" in extension else data
        )


def repeated(count=60):
    return [{"id": n, "topic": n % 30, "text": LONG} for n in range(count)]


@pytest.mark.parametrize("extension", ["parquet", "jsonl.gz", "txt.gz"])
def test_a_file_is_opened_once_and_not_again_unless_its_shard_changes(site, opened, extension):
    write(site, extension, rows(range(100)), 1)
    assert site.counts() == (100, 0)
    assert len(opened) == 100
    opened.clear()
    site.input.write(f"new.{extension}", site.input.read(f"000.{extension}"))
    assert sum(site.counts()) == 101
    assert len(opened) <= 20


@pytest.mark.parametrize(
    ("extension", "per_file"),
    [("parquet", 60), ("parquet", 6), ("jsonl.gz", 60), ("jsonl.gz", 25), ("txt.gz", 1)],
)
def test_far_more_text_than_was_guessed_is_cut_into_shards(site, held, extension, per_file):
    write(site, extension, records := repeated(), per_file)
    assert "compute 60 rows and reuse 0" in dry_run(site.job(shard_mb=SHARD_MB))
    assert site.counts(shard_mb=SHARD_MB) == (60, 0)
    if extension == "txt.gz":
        records = [record | {"id": f"{record['id']:03}.txt.gz"} for record in records]
    assert site.pairs() == expected(records)
    assert len(site.manifest_names()) >= 5
    assert max(held) <= MOST_BYTES
    before = site.pairs()
    site.input.write(f"new.{extension}", site.input.read(f"000.{extension}"))
    assert site.counts(shard_mb=SHARD_MB) == (0, 60 + per_file)
    assert site.pairs()[:60] == before


def test_a_stopped_run_goes_on_without_opening_the_finished_halves(site, opened, monkeypatch):
    write(site, "jsonl.gz", records := repeated(64), 2)
    real, calls = worker.fingerprints_of, []

    def stop_at_the_sixth(rows):
        calls.append(len(rows))
        if len(calls) == 6:
            raise KeyboardInterrupt
        return real(rows)

    monkeypatch.setattr(worker, "fingerprints_of", stop_at_the_sixth)
    with pytest.raises(KeyboardInterrupt):
        site.run(shard_mb=SHARD_MB)
    opened.clear()
    site.run(shard_mb=SHARD_MB)
    assert site.pairs() == expected(records)
    # The first file is opened for its columns.
    assert set(opened) - {"000.jsonl.gz"} == {f"{n:03}.jsonl.gz" for n in range(40, 64, 2)}


def test_an_unreadable_file_in_a_shard_that_is_cut_keeps_its_rows(site):
    write(site, "jsonl.gz", records := repeated(), 2)
    site.run(shard_mb=SHARD_MB)
    whole = site.input.read("030.jsonl.gz")
    site.input.write("030.jsonl.gz", whole[:-20])
    assert site.run(shard_mb=SHARD_MB)["failed_files"]["rows_kept"] == 2
    assert sorted(site.pairs()) == expected(records)
    site.input.write("030.jsonl.gz", whole)
    site.run(shard_mb=SHARD_MB)
    assert site.pairs() == expected(records)


def test_groups_get_as_many_buckets_as_their_true_size_needs(site, held):
    write(site, "jsonl.gz", repeated(), 60)
    site.input.write("plain.jsonl", json_lines([{"id": 60, "topic": 0, "text": LONG * 10}]))
    site.run(group_column="topic", shard_mb=SHARD_MB / 2)
    members = {row["id"]: [m["id"] for m in row["members"]] for row in site.table().to_pylist()}
    assert members == {n: list(range(n, 61, 30)) for n in range(30)}
    assert len(site.manifest_names()) >= 10
    assert max(held) <= 2 * MOST_BYTES
    assert not [entry for entry in site.output.list() if entry.name.endswith(".groups")]


def test_a_pandas_index_that_partitioning_lost_is_explained(site, capsys):
    frame = pd.DataFrame({"text": ["Rain."] * 4, "day": [1, 2] * 2}, pd.RangeIndex(5, 9, name="id"))
    frame.to_parquet(site.input.uri, partition_cols=["day"])
    with pytest.raises(UserError, match="no column 'id'"):
        site.run(id_column="id")
    site.run()
    assert capsys.readouterr().err.count("The pandas index 'id' cannot be used") == 2
    site.input.delete([entry.name for entry in site.input.list()])
    frame.to_parquet(site.input.uri, partition_cols=["day"], index=True)
    site.run()
    assert site.table()["id"].to_pylist() == [5, 7, 6, 8]
    assert not capsys.readouterr().err
