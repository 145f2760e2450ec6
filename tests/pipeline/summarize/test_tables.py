"""Jobs on Delta Lake and Iceberg tables."""

import pickle
from pathlib import Path

import pytest

from ray_summ.pipeline.compare import compare
from ray_summ.pipeline.options import Comparison, EvaluateJob
from ray_summ.pipeline.summarize.job import run
from ray_summ.storage.inputs import list_inputs, read, split_all
from tests.pipeline.corpus import expected
from tests.storage.inputs.tables.lakes import VECTORS, Delta, Iceberg, mark_deleted, records


@pytest.fixture(params=[Delta, Iceberg])
def lake(request, site):
    return request.param(site.input.uri, records(range(20)))


def test_a_rerun_computes_only_new_texts(site, lake):
    assert site.counts() == (20, 0)
    lake.append(records(range(20, 24)))
    assert site.counts() == (4, 20)
    lake.delete("id < 3")
    assert site.counts() == (0, 21)
    lake.compact()
    assert site.counts() == (0, 21)
    assert sorted(site.pairs()) == expected(records(range(3, 24)).to_pylist())


def test_a_missing_data_file_is_unreadable_and_loses_no_row(site, lake):
    site.run()
    Path(list_inputs(lake.root)[0].uri).unlink()
    lake.append(records([20]))
    [cause] = site.run()["failed_files"]["causes"].values()
    assert "its table lists it, but it is missing" in cause
    assert sorted(site.pairs()) == expected(records(range(21)).to_pylist())


def test_a_run_keeps_to_the_snapshot_that_it_listed(lake):
    pieces = pickle.dumps(split_all(list_inputs(lake.root), 1000))
    lake.delete("id < 10")
    tables = [table for piece in pickle.loads(pieces) for table in read(piece, ["id"])]
    assert sum(map(len, tables)) == 20


def test_a_new_deletion_vector_reaches_every_job(site):
    rows = records(range(20))
    lake = Delta(site.input.uri, rows.append_column("summary", rows["text"]), [], **VECTORS)
    site.run()
    mark_deleted(lake, [0, 7])
    assert site.counts() == (0, 18)
    assert [number for number, _ in site.pairs()] == [n for n in range(20) if n not in (0, 7)]
    scores = EvaluateJob(
        input=site.input.uri, output=f"{site.output.uri}-scores", reference_column="text"
    )
    assert run(scores)["rows"]["total"] == 18
    assert "18 rows" in compare(Comparison(input=site.input.uri, method=["lead"]))
