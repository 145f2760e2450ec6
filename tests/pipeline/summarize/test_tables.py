"""Jobs on Delta Lake and Iceberg tables."""

import pickle
from pathlib import Path

import pytest

from ray_summ.storage.inputs import list_inputs, read, split_all
from tests.pipeline.corpus import expected
from tests.storage.inputs.tables.lakes import Delta, Iceberg, records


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
