import pyarrow as pa
import pytest

from ray_summ.storage.schemas import concatenate


@pytest.mark.parametrize(
    ("left", "right", "joined"),
    [
        (pa.array([1], pa.int8()), pa.array([2**40]), [1, 2**40]),
        (pa.array([1]), pa.array([0.5]), [1.0, 0.5]),
        (pa.array([1]), pa.array(["a"]), ["1", "a"]),
        (pa.nulls(1), pa.array([["a"]]), [None, ["a"]]),
        (pa.array([["é"], None]), pa.array(["a"]), ['["é"]', None, "a"]),
        (pa.array([2**63], pa.uint64()), pa.array([-1]), [str(2**63), "-1"]),
    ],
)
def test_columns_of_different_types_join_without_loss(left, right, joined):
    assert concatenate([pa.table({"x": left}), pa.table({"x": right})])["x"].to_pylist() == joined


def test_a_missing_column_is_null_and_keeps_its_place():
    table = concatenate([pa.table({"a": [1], "c": [1]}), pa.table({"a": [2], "b": [2], "c": [2]})])
    assert list(table.to_pydict().items()) == [("a", [1, 2]), ("b", [None, 2]), ("c", [1, 2])]
