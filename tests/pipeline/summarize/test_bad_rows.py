"""A line that cannot be read is one row with an error, in every kind of job."""

import pytest

from ray_summ.errors import TooMuchLoss
from ray_summ.pipeline.compare import compare
from ray_summ.pipeline.options import Comparison, EvaluateJob
from ray_summ.pipeline.summarize.job import run
from ray_summ.storage.inputs import files
from tests.pipeline.corpus import expected, json_lines, rows

ERROR = "a.jsonl, line 4: not valid JSON (Expecting value)."


def write(site, records, line=b"Error 503\n"):
    site.input.write("a.jsonl", json_lines(records[:3]) + line + json_lines(records[3:]))


def failed(table):
    return [(row["id"], row["error"]) for row in table.to_pylist() if row["error"]]


def test_the_row_fails_on_every_run_until_it_is_mended(site):
    records = rows(range(40))
    write(site, records)
    for computed in (41, 0):
        report = site.run()
        assert (report["rows"]["computed"], report["failed_files"]["causes"]) == (computed, {})
        assert failed(site.table()) == [(None, ERROR)]
        assert site.pairs() == [*expected(records[:3]), (None, ""), *expected(records[3:])]
    write(site, records, json_lines(rows([40])))
    assert site.counts() == (1, 40)


@pytest.mark.parametrize("name", [lambda n: {}, lambda n: {"id": f"n{n}"}])
@pytest.mark.parametrize("batch_rows", [1, 100])
def test_a_row_that_lost_its_id_is_named_by_its_place(site, name, batch_rows, monkeypatch):
    monkeypatch.setattr(files, "BATCH_ROWS", batch_rows)
    records = [{"text": record["text"]} | name(record["id"]) for record in rows(range(4))]
    write(site, records)
    site.run()
    assert failed(site.table()) == [(f"a.jsonl@{len(json_lines(records[:3]))}", ERROR)]


def test_bad_lines_count_as_lost_rows(site):
    lines = [json_lines([record]) for record in rows(range(20))]
    site.input.write("a.jsonl", b"".join(lines))
    site.run()
    site.input.write("a.jsonl", b"".join(b"x" * (n % 5 < 2) + x for n, x in enumerate(lines)))
    with pytest.raises(TooMuchLoss):
        site.run(shard_mb=1)


def test_it_is_a_failed_member_of_its_group(site):
    records = [record | {"topic": "a"} for record in rows(range(9))]
    write(site, records, b'{"id": 9, "topic": "a", "text": "cut\n')
    assert site.run(group_column="topic")["members"] == {"total": 10, "failed": 1}
    assert site.table()["error"].to_pylist() == [None]


def test_evaluate_gives_the_cause_and_compare_goes_on(site):
    write(site, [record | {"summary": record["text"][:40]} for record in rows(range(9))])
    run(EvaluateJob(input=site.input.uri, output=site.output.uri))
    assert failed(site.table(site.manifest_names())) == [(None, ERROR)]
    assert "lead" in compare(Comparison(input=site.input.uri, method=["lead"]))


def test_an_object_fails_in_its_row_though_it_is_the_only_new_one(site):
    write(site, records := rows(range(9)), b"")
    site.run()
    write(site, records, json_lines([{"id": 9, "text": {"body": "Rain."}}]))
    assert site.counts() == (1, 9)
    assert failed(site.table()) == [(9, "the text is a dict, not a string")]
