"""One run: what it writes and what it refuses."""

import datetime
import json
import math
import socket
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ray_summ
from ray_summ import UserError
from ray_summ.methods.classical.lead import Lead
from ray_summ.pipeline import inference
from ray_summ.pipeline.options import EvaluateJob
from ray_summ.pipeline.summarize.job import run
from tests.pipeline.corpus import MAX_WORDS, Site, expected, json_lines, parquet, rows, text
from tests.s3_server import SECRET_KEY


def test_each_row_comes_out_once_in_order_with_its_scores(any_site):
    records = any_site.fill(rows(range(60)))
    report = any_site.run()
    assert len(any_site.manifest_names()) > 1
    assert any_site.pairs() == expected(records)
    assert report["rows"] == {"total": 60, "computed": 60, "reused": 0, "failed": 0}
    assert json.loads(any_site.output.read("report.json")) == report
    table = any_site.table().to_pydict()
    scores = ray_summ.rouge(table["summary"], [record["reference"] for record in records])
    assert table["rouge2"] == [score["rouge2"].f for score in scores]
    assert report["rouge"]["rouge2"]["f"] == pytest.approx(sum(table["rouge2"]) / 60)
    for record, summary, spans in zip(
        records, table["summary"], table["source_spans"], strict=True
    ):
        assert summary == "\n".join(record["text"][s["start"] : s["end"]] for s in spans)
    assert not any(SECRET_KEY.encode() in data for data in any_site.snapshot().values())


def test_the_default_method_runs_and_its_picture_survives_an_unchanged_run(site):
    records = site.fill(rows(range(5)))
    site.run(method="bottom-up")
    assert site.pairs() == expected(records, "bottom-up")
    explained = json.loads(site.output.read("_work/totals.json"))["explanations"]
    assert any(explained.values())
    assert site.counts(method="bottom-up") == (0, 5)
    assert json.loads(site.output.read("_work/totals.json"))["explanations"] == explained


def test_the_default_method_opens_no_connection(site, monkeypatch):
    site.fill(rows(range(2)))
    inference._loaded.clear()
    calls = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: calls.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: calls.append(address))
    assert site.run(method="bottom-up")["methods"] == {"bottom-up": 2}
    assert calls == []


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, names are Unicode")
@pytest.mark.parametrize(("kind", "place"), [("txt", ""), ("csv", ":1")])
def test_a_file_whose_name_is_not_utf8_is_read(site, kind, place):
    site.input.write(f"caf\udce9.{kind}", b"text\nShort.")
    site.run()
    assert site.table()["id"].to_pylist() == [f"caf\\xe9.{kind}{place}"]


def test_a_bad_row_fails_alone(site):
    site.input.write("a.jsonl", json_lines({"text": t} for t in [text(1), None, " ", text(2)]))
    assert site.run()["rows"]["failed"] == 2
    table = site.table().to_pydict()
    assert table["error"] == [None, "the text is null", "the text is empty", None]
    assert len(set(table["id"])) == 4
    assert "rouge1" not in table


def test_a_text_that_crashes_the_method_fails_alone_and_is_tried_again(site, monkeypatch):
    records, shorten = site.fill(rows(range(40))), Lead.shorten

    def fragile(self, documents, queries):
        if text(7) in documents.texts:
            raise IndexError("a bug")
        return shorten(self, documents, queries)

    with monkeypatch.context() as patch:
        patch.setattr(Lead, "shorten", fragile)
        [failure] = site.run()["failures"]
    assert (failure["cause"], failure["ids"]) == ("the method crashed: IndexError: a bug", ["7"])
    assert site.counts() == (1, 39)
    assert site.pairs() == expected(records)


def test_a_method_that_crashes_on_everything_stops_the_job(site, monkeypatch):
    site.fill(rows(range(40)))
    monkeypatch.setattr(Lead, "shorten", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        site.run()
    assert not site.output.stat("manifest.json")


def test_files_that_disagree_give_one_schema(site):
    site.input.write("a.parquet", parquet([r | {"size": 1} for r in rows(range(20))]))
    named = [{"id": f"n{n}", "text": text(n), "size": 0.5} for n in range(40)]
    site.input.write("b.jsonl", json_lines(named))
    site.input.write("c.jsonl", json_lines({"id": n, "text": text(n)} for n in range(40)))
    site.run(keep_column=["size"])
    table = pq.read_table(f"{site.output.uri}/summaries")
    assert table == site.table()
    assert table["id"].to_pylist()[19:21] == ["19", "n0"]
    assert table["size"].to_pylist() == [1] * 20 + [0.5] * 40 + [None] * 40
    assert table["rouge1"].null_count == 80
    site.input.delete(["b.jsonl"])
    assert site.counts(keep_column=["size"], max_loss=1) == (0, 60)
    assert site.table()["id"].type == pa.int64()


@pytest.mark.parametrize("shard_mb", [0.001, 1])
@pytest.mark.parametrize(
    ("one", "other", "texts"),
    [
        ([2**53 + 1, 2**53 + 2], [7.0, None], [str(2**53 + 1), str(2**53 + 2), "7", None]),
        ([b"\xff"], [1], ["0xff", "1"]),
        (
            [datetime.datetime(9999, 12, 31)],
            pa.array([1], pa.timestamp("ns")),
            ["9999-12-31 00:00:00.000000", "1970-01-01 00:00:00.000000001"],
        ),
    ],
)
def test_ids_and_kept_columns_that_no_type_holds_become_text(site, one, other, texts, shard_mb):
    for name, values in (("a", one), ("b", other)):
        columns = {"id": values, "kept": values, "text": [text(1)] * len(values)}
        site.input.write(f"{name}.parquet", parquet(columns))
    site.run(keep_column=["kept"], shard_mb=shard_mb)
    assert site.table().select(["id", "kept"]).to_pydict() == {"id": texts, "kept": texts}


def test_chosen_columns_are_used_and_kept_columns_keep_their_types(site):
    day = datetime.date(2024, 2, 29)
    record = {"key": b"\xff", "body": text(1), "summary": text(1, 2), "day": day, "tags": ["a"]}
    site.input.write("a.parquet", parquet([record]))
    columns = {"id_column": "key", "text_column": "body", "reference_column": "summary"}
    site.run(**columns, keep_column=["day", "tags", "summary"])
    [row] = site.table().to_pylist()
    assert (row["id"], row["day"], row["tags"], row["rouge1"]) == (b"\xff", day, ["a"], 100)
    assert row["input_summary"] == record["summary"]


def test_a_kept_column_that_is_renamed_does_not_replace_another(site):
    site.fill([{"text": text(1), "summary": "last", "input_summary": "first"}])
    site.run(keep_column=["summary", "input_summary"])
    [row] = site.table().to_pylist()
    assert (row["input_input_summary"], row["input_summary"]) == ("last", "first")


@pytest.mark.parametrize(("name", "saved"), [("a.jsonl", json_lines), ("a.parquet", parquet)])
def test_objects_are_neither_summarized_nor_scored_against(site, name, saved):
    record = {"id": {"n": 1}, "text": text(1), "body": {"en": "A."}, "reference": [{"en": "A."}]}
    site.input.write(name, saved([record]))
    for column in ({"text_column": "body"}, {"reference_column": "reference"}):
        with pytest.raises(UserError, match="holds objects"):
            site.run(**column)
    report = site.run(keep_column=["body"])
    assert (report["rows"]["computed"], report["scored_rows"]) == (1, 0)


def test_a_query_reaches_the_method_and_is_part_of_what_is_reused(site):
    source = f"{text(1)} Penguins nest on the cold beach. {text(2)} Volcanoes shook the island."
    records = [{"text": source, "ask": "penguins"}, {"text": source, "ask": "volcanoes"}]
    site.fill(records)
    options = {"method": "mmr", "max_words": 8}
    site.run(query_column="ask", **options)
    assert [summary.split()[0] for _, summary in site.pairs()] == ["Penguins", "Volcanoes"]
    assert site.counts(query="penguins", **options) == (0, 2)
    assert [summary.split()[0] for _, summary in site.pairs()] == ["Penguins", "Penguins"]
    assert site.counts(query="island", **options) == (2, 0)


def test_a_query_that_is_nan_is_no_query(site):
    site.fill([{"text": f"{text(1)} Ask Nan. {text(2)}", "ask": ask} for ask in (None, math.nan)])
    site.run(query_column="ask", method="mmr", max_words=8)
    assert site.pairs()[0][1] == site.pairs()[1][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text_column": "body"}, "no column 'body'. Its columns are: 'id', 'text', 'reference'"),
        ({"reference_column": "gold"}, "no column 'gold'"),
        ({"keep_column": ["day"]}, "no column 'day'"),
        ({"query": "why"}, "takes no query"),
        ({"method": "mmr", "query": "why", "query_column": "text"}, "not both"),
        ({"method": "bottom-up", "model": "no-such-folder"}, "There is no model"),
        ({"set": ["beam"]}, "name=value"),
        ({"set": ["beam=2"]}, "no such setting"),
        ({"input": "no-such-folder"}, "There is no input"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_written(site, options, message):
    site.fill(rows(range(3)))
    with pytest.raises(UserError, match=message):
        site.run(**options)
    assert not Path(site.output.uri).exists()


@pytest.mark.parametrize(
    "name", ["notes.txt", "report.json", "manifest.json", "summaries/part-0.parquet"]
)
def test_a_folder_with_someone_elses_file_is_refused(any_site, name):
    any_site.fill(rows(range(3)))
    any_site.output.write(name, b"{}")
    with pytest.raises(UserError, match=f"holds {name}, which this job did not write"):
        any_site.run()
    assert any_site.snapshot() == {name: b"{}"}


def test_a_file_added_to_the_output_is_refused_but_finders_is_left_alone(site):
    site.fill(rows(range(3)))
    site.output.write(".DS_Store", b"")
    site.run()
    assert site.output.stat(".DS_Store")
    site.output.write("summaries/mine.parquet", b"")
    with pytest.raises(UserError, match=r"holds summaries/mine\.parquet"):
        site.run()


def test_an_output_in_a_later_format_is_refused(site):
    site.fill(rows(range(3)))
    site.output.write("manifest.json", b'{"format": "ray-summ", "version": 4}')
    with pytest.raises(UserError, match="upgrade"):
        site.run()


@pytest.mark.parametrize(
    ("source", "target"),
    [("in", "in"), ("in", "in/out"), ("in", "link/out"), ("in/**/*.parquet", "in/a"), ("in", ".")],
)
def test_an_input_and_output_that_overlap_are_refused(site, tmp_path, source, target):
    site.fill(rows(range(3)))
    (tmp_path / "link").symlink_to(tmp_path / "in")
    with pytest.raises(UserError, match="lies in the"):
        site.run(input=f"{tmp_path}/{source}", output=f"{tmp_path}/{target}")


def test_an_output_that_ray_would_delete_after_the_job_is_refused(site, tmp_path):
    site.fill(rows(range(3)))
    with pytest.raises(UserError, match="which Ray deletes"):
        site.run(output=f"{tmp_path}/runtime_resources/working_dir_files/_ray_pkg_0/out")


def test_an_output_may_lie_beside_the_files_of_a_glob(site):
    site.fill(rows(range(3)))
    options = {"input": f"{site.input.uri}/*.parquet", "output": f"{site.input.uri}/out"}
    assert [site.counts(**options) for _ in range(2)] == [(3, 0), (0, 3)]


def test_evaluate_agrees_with_summarize_and_is_incremental(site, tmp_path):
    site.fill(rows(range(30)))
    ours = site.run(keep_column=["text", "reference"])
    theirs = Site(tmp_path / "theirs")
    records = theirs.fill(site.table().to_pylist())
    job = EvaluateJob(input=theirs.input.uri, output=theirs.output.uri)
    report = run(job)
    assert (report["rouge"], report["lead3"]) == (ours["rouge"], ours["lead3"])
    records[0]["summary"], records[1]["summary"], records[2]["summary"] = None, "", text(2)
    theirs.fill(records, 7)
    assert run(job)["rows"] == {"total": 30, "computed": 3, "reused": 27, "failed": 1}
    scores = pq.read_table(f"{theirs.output.uri}/scores")
    assert scores.column_names == ["id", "error", "rouge1", "rouge2", "rougeL", "rougeLsum"]
    assert scores["rouge1"][:2] == pa.chunked_array([[None, 0.0]])


def test_evaluate_needs_no_text_and_cannot_overwrite_summaries(site, tmp_path):
    site.fill([{"text": text(1), "reference": text(1)}])
    site.run(max_words=10 * MAX_WORDS, keep_column=["reference"])
    source = f"{site.output.uri}/summaries"
    report = run(EvaluateJob(input=source, output=f"{tmp_path}/scores"))
    assert (report["rouge"]["rouge1"]["f"], report["lead3"]) == (100, {})
    with pytest.raises(UserError, match="did not write"):
        run(EvaluateJob(input=site.input.uri, summary_column="text", output=site.output.uri))


@pytest.mark.parametrize("role", ["id_column", "group_column"])
def test_a_time_past_the_year_9999_can_name_a_row(site, role):
    times = pa.array([0, 2**50, -(2**50)], pa.timestamp("ms"))
    buffer = pa.BufferOutputStream()
    pq.write_table(pa.table({"when": times, "text": [text(1), text(2), ""]}), buffer)
    site.input.write("part.parquet", buffer.getvalue().to_pybytes())
    assert site.run(**{role: "when"})["rows"]["total"] == 3
    assert len(site.table()["id"].unique()) == 3


@pytest.mark.parametrize(
    "edit",
    [
        lambda report: report.pop("finished"),
        lambda report: report.update(rows="x"),
        lambda report: report["rows"].update(failed=None),
    ],
)
def test_an_edited_report_only_loses_the_comparison_with_it(site, edit):
    site.fill(rows(range(5)))
    site.run()
    report = site.run()
    assert report["change"]
    edit(report)
    site.output.write("report.json", json.dumps(report).encode())
    site.fill([record | {"text": ""} for record in rows(range(5))])
    with pytest.raises(UserError, match="Every row failed"):
        site.run()
    site.fill(rows(range(6)))
    report = site.run()
    assert (report["rows"]["total"], report["change"]) == (6, {})
