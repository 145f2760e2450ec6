"""The column `confidence`, from a method's estimate to the output and through reruns."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import ray_summ
from ray_summ.errors import UnreadableFiles
from ray_summ.methods import configure
from ray_summ.methods.classical.lead import Lead
from ray_summ.pipeline import dataset
from ray_summ.pipeline.columns import Columns
from tests.pipeline.corpus import MAX_WORDS, rows, text

RECORDS = [{"id": n, "text": each} for n, each in enumerate([text(0), "Short.", None, text(1)])]
CONFIDENCES = [0.25, 1, None, 0.25]


@pytest.fixture
def estimating(monkeypatch):
    shorten = Lead.shorten

    def with_estimates(*arguments):
        return [replace(each, confidence=np.float32(0.25)) for each in shorten(*arguments)]

    monkeypatch.setattr(Lead, "shorten", with_estimates)


def confidences(site):
    column = ray_summ.read(site.output.uri)["confidence"]
    assert column.type == pa.float32()
    return column.to_pylist()


def test_a_method_with_no_estimate_gives_nulls(site):
    site.fill(rows(range(3)))
    site.run()
    assert confidences(site) == [None] * 3


def test_it_comes_back_from_the_cache(site, estimating):
    site.fill(RECORDS)
    site.run()
    assert confidences(site) == CONFIDENCES
    site.fill(RECORDS[::-1], name="other")
    assert site.counts() == (0, 4)
    assert confidences(site) == CONFIDENCES[::-1]


@pytest.mark.parametrize("with_cache", [True, False])
def test_it_stays_with_the_rows_of_an_unreadable_file(site, estimating, with_cache):
    site.fill(RECORDS, 2)
    site.run()
    site.input.write("part-00002.parquet", b"not Parquet")
    if not with_cache:
        site.output.delete(entry.name for entry in site.output.list("_work/"))
    assert site.run()["failed_files"]["rows_kept"] == 2
    assert confidences(site) == CONFIDENCES
    with pytest.raises(UnreadableFiles, match="a setting"):
        site.run(max_sentences=1)


def test_a_group_has_one(site, estimating):
    site.fill([record | {"topic": record["id"] % 3} for record in RECORDS])
    site.run(group_column="topic")
    ids = site.table()["id"].to_pylist()
    assert dict(zip(ids, confidences(site), strict=True)) == {0: 0.25, 1: 1, 2: None}


def test_a_users_columns_of_that_name_keep_their_values(site, estimating):
    site.fill([r | {"confidence": f"c{r['id']}", "input_confidence": 7} for r in RECORDS])
    site.run(id_column="confidence", keep_column=("confidence", "input_confidence"))
    table = site.table().to_pydict()
    assert table["id"] == table["input_input_confidence"] == ["c0", "c1", "c2", "c3"]
    assert (table["confidence"], table["input_confidence"]) == (CONFIDENCES, [7] * 4)


def test_a_dataset_gains_it_beside_its_own(estimating):
    batch = pa.Table.from_pylist([record | {"confidence": "high"} for record in RECORDS])
    chosen = configure("lead", max_words=MAX_WORDS)
    done = dataset._summarize(batch, chosen, Columns.choose({"text": None}, ["text"]))
    assert done["confidence"] == pa.chunked_array([CONFIDENCES], pa.float32())
    assert done["input_confidence"] == batch["confidence"]
