"""An output as release 0.3.0 wrote it, in format 1."""

import hashlib
import io
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import ray_summ
from ray_summ.errors import TooMuchLoss, UnreadableFiles
from tests.pipeline.corpus import expected, rows

STORED = Path(__file__).with_name("stored") / "format-1"
RECORDS = [record | {"text": None} if record["id"] == 3 else record for record in rows(range(12))]


@pytest.fixture
def site(any_site):
    for path in STORED.rglob("*"):
        if path.is_file():
            any_site.output.write(path.relative_to(STORED).as_posix(), path.read_bytes())
    any_site.fill(RECORDS, 6)
    return any_site


def test_it_opens_and_reruns(site):
    assert ray_summ.read(site.output.uri) == pq.read_table(STORED / "summaries")
    records = site.fill(RECORDS[1:] + rows([20, 21]), 6)
    report = site.run()
    assert report["row_changes"] == {"added": 2, "changed": 0, "removed": 1}
    assert report["change"]["rows"] == 1
    assert site.pairs() == expected(records)
    assert site.table()["confidence"].null_count == len(records)
    assert json.loads(site.output.read("manifest.json"))["version"] == 3
    assert len(site.output.list("_work/")) == len(site.manifest_names()) + 2


def test_it_is_guarded_against_loss(site):
    site.fill(RECORDS[6:])
    with pytest.raises(TooMuchLoss, match="6 good rows where the last one has 11"):
        site.run()
    assert site.pairs() == expected(RECORDS)


def test_it_stays_while_an_input_file_is_unreadable(site):
    site.input.write("part-00006.parquet", b"not Parquet")
    with pytest.raises(UnreadableFiles, match="does not record which"):
        site.run()
    assert site.pairs() == expected(RECORDS)


def test_what_a_killed_commit_left_in_it_is_removed_even_by_a_run_that_is_refused(site):
    first = site.manifest_names()[0]
    site.output.write(first.replace("part-000000", "part-000007"), site.output.read(first))
    site.fill(RECORDS[6:])
    with pytest.raises(TooMuchLoss):
        site.run()
    assert site.pairs() == expected(RECORDS)


def test_after_one_whole_run_an_unreadable_files_rows_are_carried_over(site):
    site.run()
    upgraded = ray_summ.read(site.output.uri)
    site.input.write("part-00006.parquet", b"not Parquet")
    assert site.run()["failed_files"]["rows_kept"] == 6
    assert ray_summ.read(site.output.uri) == upgraded


def test_a_kept_column_named_confidence_is_read_as_it_was_until_a_rerun_renames_it(site):
    manifest = json.loads(site.output.read("manifest.json"))
    for file in manifest["files"]:
        kept = site.table([file["name"]]).append_column("confidence", [["high"] * file["rows"]])
        pq.write_table(kept, written := io.BytesIO())
        data = written.getvalue()
        site.output.delete([file["name"]])
        digest = hashlib.sha256(data).hexdigest()[:8]
        file |= {"name": f"{file['name'].rpartition('-')[0]}-{digest}.parquet", "bytes": len(data)}
        site.output.write(file["name"], data)
    site.output.write("manifest.json", json.dumps(manifest).encode())
    assert ray_summ.read(site.output.uri)["confidence"].to_pylist() == ["high"] * 12
    site.fill([record | {"confidence": "high"} for record in RECORDS], 6)
    site.run(keep_column=("confidence",))
    table = ray_summ.read(site.output.uri).to_pydict()
    assert (table["input_confidence"], table["confidence"]) == (["high"] * 12, [None] * 12)
