"""Later runs: what they reuse, and what they must not lose."""

import random

import pytest

from ray_summ import UserError
from ray_summ.pipeline.columns import Columns
from ray_summ.pipeline.summarize import worker
from ray_summ.pipeline.summarize.dry_run import dry_run
from tests.pipeline.corpus import Site, expected, parquet, rows, text


@pytest.fixture
def pieces_read(monkeypatch):
    names, read = [], Columns.read

    def noting(self, pieces, *limit):
        names.extend(piece.file.name for piece in pieces)
        return read(self, pieces, *limit)

    monkeypatch.setattr(Columns, "read", noting)
    return names


def test_only_new_and_edited_rows_are_computed_after_resharding(any_site, tmp_path):
    records = any_site.fill(rows(range(80)))
    any_site.run()
    records = records[10:] + rows([100, 101])
    records[5]["text"] = text("edited")
    random.Random(0).shuffle(records)
    any_site.fill(records, 31, "other")
    report = any_site.run()
    assert report["rows"] == {"total": 72, "computed": 3, "reused": 69, "failed": 0}
    clean = Site(tmp_path / "clean")
    clean.fill(records)
    fresh = clean.run()
    assert any_site.table() == clean.table()
    assert (report["rouge"], report["lead3"]) == (fresh["rouge"], fresh["lead3"])
    # Nothing is left of the deleted rows, in the work area either.
    assert len(any_site.output.list("_work/")) == len(any_site.manifest_names()) + 2


@pytest.mark.parametrize("seed", range(3))
def test_any_history_ends_like_a_clean_run(site, seed):
    chance, seen, records = random.Random(seed), set(), rows(range(50))
    for night in range(5):
        records = chance.sample(records, 45) + rows(range(100 + 5 * night, 105 + 5 * night))
        for at in chance.sample(range(50), 3):
            records[at] = records[at] | {"text": text(chance.random())}
        site.fill(records, chance.randint(3, 60), chance.choice("ab"))
        texts = {record["text"] for record in records}
        assert site.counts(shard_mb=chance.choice([0.004, 1]))[0] == len(texts - seen)
        assert site.pairs() == expected(records)
        seen = texts


def test_an_unchanged_corpus_is_not_read(any_site, pieces_read):
    any_site.fill(rows(range(40)))
    first, table = any_site.run(), any_site.table()
    pieces_read.clear()
    second = any_site.run()
    assert second["rows"] == {"total": 40, "computed": 0, "reused": 40, "failed": 0}
    assert (pieces_read, second["rouge"], any_site.table()) == ([], first["rouge"], table)


def test_a_new_file_is_the_only_one_read_and_takes_its_place_in_the_order(site, pieces_read):
    records = site.fill(rows(range(60)))
    site.run()
    pieces_read.clear()
    added = rows([5, *range(100, 119)])
    site.input.write("first.parquet", parquet(added))
    assert site.counts() == (19, 61)
    assert set(pieces_read) == {"first.parquet"}
    assert site.pairs() == expected(added + records)


def test_a_changed_reference_is_scored_again_and_no_other(site, monkeypatch):
    records = site.fill(rows(range(20)))
    site.run()
    records[3]["reference"] = site.pairs()[3][1]
    site.fill(records)
    scored, score_rows = [], worker.score_rows
    monkeypatch.setattr(worker, "score_rows", lambda s, *r: scored.extend(s) or score_rows(s, *r))
    assert site.counts() == (0, 20)
    assert (len(scored), site.table()["rouge1"][3].as_py()) == (1, 100)


def test_other_settings_recompute_and_other_columns_do_not(site):
    site.fill(rows(range(20)))
    site.run()
    assert site.counts(keep_column=["reference"]) == (0, 20)
    assert "reference" in site.table().column_names
    assert site.counts(max_words=9) == (20, 0)
    assert site.counts(max_words=9, method="lexrank") == (20, 0)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "There is no input"),
        ({"a.csv": b"id,text\n"}, "has no rows"),
        ({"a.jsonl": b'{"text": null}\n'}, "Every row failed"),
        ({"a.parquet": b"not Parquet"}, r"a\.parquet"),
    ],
)
def test_an_empty_or_broken_input_does_not_empty_the_output(site, files, message):
    records = site.fill(rows(range(20)))
    site.run()
    site.fill([])
    for name, data in files.items():
        site.input.write(name, data)
    with pytest.raises(UserError, match=message):
        site.run()
    assert site.pairs() == expected(records)
    site.fill(records)
    assert site.counts() == (0, 20)


def test_a_dry_run_counts_the_work_and_writes_nothing(any_site):
    records = any_site.fill(rows(range(40)))
    assert "compute 40 rows and reuse 0" in dry_run(any_site.job())
    assert not any_site.snapshot()
    any_site.run()
    before = any_site.snapshot()
    assert "Nothing has changed" in dry_run(any_site.job())
    any_site.input.write("part-00020.parquet", parquet(records[20:] + rows([77])))
    assert "compute 1 row and reuse 40" in dry_run(any_site.job())
    assert any_site.snapshot() == before
