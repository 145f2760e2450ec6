import io
import random
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import CorruptInput, columns, list_inputs, read, read_all, split

END_OF_TIME = datetime(9999, 12, 31, 23, 59, 59, 999999)
MIB = 1 << 20


def saved(folder, table, **options):
    pq.write_table(pa.table(table), folder / "x.parquet", **options)
    [file] = list_inputs(folder)
    return file


def as_spark_writes(folder, table):
    return saved(folder, table, use_deprecated_int96_timestamps=True, store_schema=False)


def column(file, name, target=1 << 30):
    return [
        cell
        for piece in split(file, target)
        for t in read(piece, [name])
        for cell in t[name].to_pylist()
    ]


def test_an_int96_time_of_any_year_is_kept(tmp_path):
    times = [END_OF_TIME, datetime(1, 1, 1, 5), None, datetime(1960, 1, 1, 12, 30, 0, 1)]
    nested = [{"score": 0.5, "history": [time]} for time in times]
    file = as_spark_writes(tmp_path, {"until": times, "nested": nested})
    assert column(file, "until") == column(file, "until", target=1) == times
    assert column(file, "nested") == nested
    assert column(file, "nested.history") == [each["history"] for each in nested]
    assert columns(file).field("until").type == pa.timestamp("us")


def test_an_int96_time_keeps_its_nanoseconds(tmp_path):
    times = pa.array([1_700_000_000_123_456_789, -1, None], pa.timestamp("ns"))
    [table] = read_all(as_spark_writes(tmp_path, {"at": times}).uri, ["at"])
    assert table["at"].combine_chunks() == times


def test_an_int96_time_that_no_type_holds_is_text_with_every_digit(tmp_path):
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    times = [END_OF_TIME, None, datetime(2024, 1, 2)]
    saved(tmp_path, {"until": times}, use_deprecated_int96_timestamps=True, **options)
    path, day = tmp_path / "x.parquet", 86_400 * 10**9
    written, wanted = ((day - short).to_bytes(8, "little") for short in (1000, 1))
    path.write_bytes(path.read_bytes().replace(written, wanted))
    assert column(list_inputs(path)[0], "until") == [
        "9999-12-31 23:59:59.999999999",
        None,
        "2024-01-02 00:00:00.000000000",
    ]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(6),
        pd.RangeIndex(2**62, 2**62 - 60, -10),
        pd.Index([5, 3, 8, 1, 9, 2]),
        pd.Index(list("abcdef")),
    ],
)
def test_a_named_pandas_index_is_a_column(tmp_path, index):
    frame = pd.DataFrame({"text": list("uvwxyz")}, index.rename("id"))
    frame.to_parquet(tmp_path / "x.parquet", row_group_size=4)
    [file] = list_inputs(tmp_path)
    assert columns(file).names == ["text", "id"]
    assert column(file, "id") == column(file, "ID", target=1) == list(index)


def test_a_pandas_index_that_is_unnamed_shadowed_or_another_tables_is_no_column(tmp_path):
    frame = pd.DataFrame({"text": list("abc")})
    named = frame.rename_axis("id")
    assert columns(saved(tmp_path, pa.Table.from_pandas(frame))).names == ["text"]
    assert columns(saved(tmp_path, pa.Table.from_pandas(named).slice(1))).names == ["text"]
    shadowed = pa.Table.from_pandas(named.assign(ID=[7, 9, 8]))
    assert column(saved(tmp_path, shadowed), "id") == [7, 9, 8]


def texts(count, length, seed=0):
    chance = random.Random(seed)
    return [chance.randbytes(length // 2).hex() for _ in range(count)]


def assert_sized_as_read(file, name="text"):
    pieces = split(file, MIB, [name])
    sizes = [sum(table.nbytes for table in read(piece, [name])) for piece in pieces]
    assert max(sizes) < 1.3 * MIB
    assert sum(piece.text_bytes for piece in pieces) == pytest.approx(sum(sizes), rel=0.15)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (texts(4, 10_000) * 200, {}),
        (texts(4, 10_000) * 200, {"row_group_size": 150}),
        ([None] * 3000 + ["Short."] * 3000 + texts(1, 10_000) * 800, {}),
        ([texts(2, 5000)] * 800, {}),
        (pa.array(texts(4, 10_000) * 200, pa.large_string()), {}),
        (pa.array(texts(4, 10_000) * 200, pa.string_view()), {}),
        (texts(1, 10_000) * 800, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["plain", "groups", "late", "lists", "large", "view", "delta"],
)
def test_a_tiny_file_of_repeated_texts_is_sized_as_it_is_read(tmp_path, cells, options):
    file = saved(tmp_path, {"text": cells}, **options)
    assert file.text_bytes < MIB
    assert_sized_as_read(file)


def test_a_large_file_is_sized_as_it_is_read_though_only_later_groups_repeat(tmp_path):
    cells = texts(1000, 2000) + texts(60, 10_000) * 25
    assert_sized_as_read(saved(tmp_path, {"text": cells}, row_group_size=500))


@pytest.mark.parametrize("options", [{}, {"compression": "zstd", "write_statistics": False}])
def test_a_group_is_sized_by_another_only_if_they_are_alike(tmp_path, options):
    cells = ["x"] * 2000 + texts(2000, 20) + texts(1, 40_000) * 2000 + texts(2000, 1500)
    file = saved(tmp_path, {"text": cells}, row_group_size=2000, **options)
    assert not file.is_small
    assert_sized_as_read(file)


def test_a_column_that_is_not_read_does_not_count(tmp_path):
    numbers = np.random.default_rng(0).random(2000 * 768, np.float32)
    table = {"Text": texts(2000, 100), "embedding": pa.FixedSizeListArray.from_arrays(numbers, 768)}
    file = saved(tmp_path, table)
    [piece] = split(file, MIB, ["id", "text"])
    assert piece.text_bytes == pytest.approx(200_000, rel=0.15)
    assert len(split(file, MIB, ["text", "embedding"])) >= 6


def test_a_damaged_footer_never_ends_the_process(tmp_path):
    sink, refused = io.BytesIO(), 0
    pq.write_table(pa.table({"text": [["a"], None]}), sink, store_schema=False)
    data = sink.getvalue()
    for at in range(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), len(data) - 8):
        (path := tmp_path / f"{at}.parquet").write_bytes(
            data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :]
        )
        try:
            column(list_inputs(path)[0], "text")
        except UserError as error:
            assert path.name in str(error)
            refused += isinstance(error, CorruptInput)
    assert refused > 20
