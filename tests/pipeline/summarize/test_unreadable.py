"""While an input file is unreadable, its published rows stay, or nothing is published."""

import json
import random

import pyarrow as pa
import pytest

from ray_summ.errors import UnreadableFiles
from ray_summ.pipeline.options import EvaluateJob
from ray_summ.pipeline.summarize.job import run
from tests.pipeline.corpus import expected, json_lines, parquet, rows, text

BROKEN = "part-00020.parquet"
IDS = {"unique": lambda n: {"id": n}, "repeated": lambda n: {"id": n % 20}, "none": lambda n: {}}


def named(records, ids):
    return [{"text": record["text"]} | IDS[ids](record["id"]) for record in records]


def summaries(pairs):
    return sorted(summary for _, summary in pairs)


@pytest.fixture
def published(site):
    """Three files are published, and then the second breaks."""
    records = site.fill(rows(range(60)))
    site.run()
    site.input.write(BROKEN, b"not Parquet")
    return records


def test_a_corrupt_file_is_named_and_the_rest_is_published(any_site):
    records = any_site.fill(rows(range(60)))
    any_site.input.write("part-00000.parquet", b"not Parquet")
    any_site.input.write("stray.parquet", parquet([{"other": 1}]))
    for _ in range(2):
        causes = any_site.run()["failed_files"]["causes"]
        assert list(causes) == [
            any_site.input.uri_of(f"{n}.parquet") for n in ("part-00000", "stray")
        ]
        assert any_site.pairs() == expected(records[20:])


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("shard_mb", [0.008, 1])
def test_its_rows_stay_once_while_other_files_change_each_night(site, ids, shard_mb):
    records = rows(range(60))
    site.fill(named(records, ids))
    site.run(shard_mb=shard_mb)
    for night in range(3):
        records[45]["text"] = text(f"edit {night}")
        records += rows([1000 + night])
        site.fill(named(records, ids))
        site.input.write(BROKEN, b"not Parquet")
        report = site.run(shard_mb=shard_mb)
        assert summaries(site.pairs()) == summaries(expected(records))
        assert (report["failed_files"]["rows_kept"], report["rows"]["total"]) == (20, len(records))
    site.fill(named(records, ids))
    assert site.counts(shard_mb=shard_mb)[0] == 0
    assert [summary for _, summary in site.pairs()] == [s for _, s in expected(records)]


@pytest.mark.parametrize("lost", ["_work/", ".cache", "manifest.json"])
def test_its_rows_stay_whatever_else_is_deleted(site, published, lost):
    before = site.table()
    site.output.delete(entry.name for entry in site.output.list() if lost in entry.name)
    for _ in range(2):
        assert site.run()["failed_files"]["rows_kept"] == 20
        assert site.table().sort_by("id") == before
    site.fill(published)
    assert site.run()["scored_rows"] == 60
    assert site.table() == before


def test_its_rows_stay_once_when_the_other_files_ids_turn_into_doubles(site, published):
    site.fill([record | {"id": float(record["id"])} for record in published])
    site.input.write(BROKEN, b"not Parquet")
    site.run()
    assert sorted(site.pairs()) == expected(published)


def test_its_rows_stay_though_a_healthy_file_has_the_same_texts(site):
    records = rows(range(20)) * 2
    site.fill(named(records, "none"))
    site.run()
    before = site.pairs()
    site.input.write(BROKEN, b"not Parquet")
    site.run()
    assert site.pairs() == before


def test_rows_that_left_other_files_leave_the_output(site, published):
    site.input.write("part-00040.parquet", parquet(published[40:55]))
    assert site.run()["row_changes"]["removed"] == 5
    assert sorted(site.pairs()) == expected(published[:55])


@pytest.mark.parametrize(
    "change", [{"method": "lexrank"}, {"max_words": 9}, {"keep_column": ["reference"]}]
)
def test_under_new_settings_nothing_is_published(site, published, change):
    with pytest.raises(UnreadableFiles, match="cannot stay"):
        site.run(**change)
    assert site.pairs() == expected(published)
    site.fill(published)
    assert site.counts(**change)[1] >= 40


def test_a_file_that_never_had_rows_holds_nothing_back(site):
    site.fill(rows(range(80)))
    site.input.write("stray.parquet", b"not Parquet")
    site.run()
    site.input.delete([BROKEN])
    assert site.run(max_words=9)["rows"]["total"] == 60


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("name", ["part", "other"])
def test_after_resharding_nothing_is_published(site, ids, name):
    records = rows(range(60))
    site.fill(named(records, ids))
    site.run()
    before = site.table()
    random.Random(0).shuffle(records)
    site.fill(named(records, ids), name=name)
    site.input.write(f"{name}-00020.parquet", b"not Parquet")
    with pytest.raises(UnreadableFiles, match="moved between files"):
        site.run(max_loss=1)
    assert site.table() == before
    site.fill(named(records, ids), name=name)
    assert site.counts() == (0, 60)


def test_a_file_that_is_renamed_as_it_breaks_does_not_lose_its_rows(site, published):
    site.input.delete([BROKEN])
    site.input.write("renamed.parquet", b"not Parquet")
    with pytest.raises(UnreadableFiles, match="under a new name"):
        site.run(max_loss=1)
    assert site.pairs() == expected(published)


def test_a_new_broken_document_holds_nothing_back_though_another_is_gone(site):
    for name in "abcd":
        site.input.write(f"{name}.txt", text(name).encode())
    site.run()
    site.input.delete(["a.txt"])
    site.input.write("e.docx", b"not Word")
    assert len(site.run()["failed_files"]["causes"]) == 1
    assert [name for name, _ in site.pairs()] == ["b.txt", "c.txt", "d.txt"]


def test_a_few_null_ids_do_not_hide_that_edited_rows_have_moved(site):
    records = site.fill(rows(range(60)) + [{"id": None, "text": text(n)} for n in "ab"])
    site.run()
    site.input.write(BROKEN, b"not Parquet")
    site.input.write("new.parquet", parquet([records[25] | {"text": text("edited")}]))
    with pytest.raises(UnreadableFiles, match="moved between files"):
        site.run()


def test_a_kept_column_that_changes_does_not_hide_that_rows_with_no_id_have_moved(site):
    records = named(rows(range(60)), "none")
    site.fill([record | {"day": 1} for record in records])
    site.run(keep_column=["day"])
    site.fill([record | {"day": 2} for record in records[10:] + records[:10]])
    site.input.write(BROKEN, b"not Parquet")
    with pytest.raises(UnreadableFiles, match="moved between files"):
        site.run(keep_column=["day"])


def test_with_no_ids_a_copied_text_and_an_equal_error_are_no_move(site):
    records = site.fill([*named(rows(range(39)), "none"), {"text": ""}])
    site.run()
    site.input.write(BROKEN, b"not Parquet")
    site.input.write("new.parquet", parquet(records[-2:]))
    assert site.run()["row_changes"] == {"added": 2, "changed": 0, "removed": 0}


def test_kept_columns_of_any_type_stay(site):
    for name in ("a", "b"):
        tags = pa.array([[name]], pa.list_(pa.string_view()))
        when = pa.array([ord(name)], pa.timestamp("ms", "No/Where"))
        site.input.write(
            f"{name}.parquet", parquet({"id": when, "text": [text(name)], "tags": tags})
        )
    site.run(keep_column=["tags"])
    before = site.table()
    site.input.write("b.parquet", b"not Parquet")
    site.run(keep_column=["tags"])
    assert site.table() == before


def test_nothing_is_published_if_its_rows_lie_in_a_damaged_file(site, published):
    site.output.write(site.manifest_names()[1], b"PAR1")
    with pytest.raises(UnreadableFiles, match="damaged or missing"):
        site.run()


def test_a_large_file_counts_as_a_whole_and_its_finished_work_is_kept(site):
    old, new = rows(range(100)), [r | {"text": text(f"new {r['id']}")} for r in rows(range(100))]
    site.input.write("large.jsonl", json_lines(old))
    site.input.write("small.jsonl", json_lines(rows([100])))
    site.run()
    site.input.write("large.jsonl", json_lines(new) + b"{")
    for _ in range(2):
        assert site.run()["rows"] == {"total": 101, "computed": 0, "reused": 101, "failed": 0}
        assert sorted(site.pairs()) == expected(old + rows([100]))
    assert json.loads(site.output.read("manifest.json"))["unreadable"] == ["large.jsonl"]
    site.input.write("large.jsonl", json_lines(new))
    assert site.counts()[0] < 30
    assert site.pairs() == expected(new + rows([100]))


def test_groups_are_not_replaced_while_a_file_is_unreadable(site):
    site.fill([record | {"topic": record["id"] % 3} for record in rows(range(40))])
    site.run(group_column="topic")
    table = site.table()
    site.input.write(BROKEN, b"not Parquet")
    for options in ({"group_column": "topic"}, {}):
        with pytest.raises(UnreadableFiles, match="part-00020"):
            site.run(**options)
    assert site.table() == table


def test_scores_stay_too(site):
    site.fill([record | {"summary": record["text"][:40]} for record in rows(range(40))])
    job = EvaluateJob(input=site.input.uri, output=site.output.uri)
    run(job)
    before = site.table(site.manifest_names())
    site.input.write(BROKEN, b"not Parquet")
    site.output.delete(entry.name for entry in site.output.list("_work/"))
    assert run(job)["failed_files"]["rows_kept"] == 20
    assert site.table(site.manifest_names()) == before
