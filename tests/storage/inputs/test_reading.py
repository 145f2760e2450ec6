import bz2
import csv
import gzip
import io
import json
import pickle
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import (
    DEFAULT_ID,
    ROW_ERROR,
    CorruptInput,
    columns,
    files,
    list_inputs,
    read,
    read_all,
    split,
    streams,
)
from ray_summ.storage.locations import open_store
from ray_summ.storage.store import FileChanged

WORDS = [
    "rain",
    "Привет",
    "雨",
    '"',
    '""',
    ",",
    ";",
    "\t",
    "\n",
    "\r\n",
    "\u2028",
    "\x85",
    "🌧",
    " ",
]
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "utf16": lambda data: data.decode().encode("utf-16"),
}
NAMES = [
    "one-group.parquet",
    "groups.parquet",
    *(f"x.{kind}{end}" for kind in ("jsonl", "csv") for end in ("", ".gz", ".bz2", ".zst")),
    "x.tsv",
    "utf16.csv",
    "utf16.jsonl.gz",
]


def corpus(count, words=40, seed=0):
    chance = random.Random(seed)
    return [
        {"id": f"{n:03}", "text": "".join(chance.choices(WORDS, k=chance.randrange(words)))}
        for n in range(count)
    ]


def encode(name, rows):
    parts = name.split(".")
    if parts[1] == "parquet":
        sink = io.BytesIO()
        size = 7 if parts[0] == "groups" else None
        pq.write_table(pa.Table.from_pylist(rows), sink, row_group_size=size)
        return sink.getvalue()
    text = io.StringIO()
    if parts[1] == "jsonl":
        text.writelines(json.dumps(row, ensure_ascii=False) + "\r\n" for row in rows)
    else:
        writer = csv.DictWriter(text, rows[0], delimiter="\t" if parts[1] == "tsv" else ",")
        writer.writeheader()
        writer.writerows(rows)
    data = text.getvalue().encode()
    for part in parts:
        data = PACKERS.get(part, bytes)(data)
    return data


def saved(folder, name, data):
    store = open_store(folder)
    store.write(name, data if isinstance(data, bytes) else encode(name, data))
    [file] = list_inputs(store.uri_of(name))
    return file


def rows_of(tables):
    return [row for table in tables for row in table.to_pylist()]


def read_pieces(pieces, names=("id", "text")):
    return [row for piece in pieces for row in rows_of(read(piece, names))]


@pytest.fixture
def bytes_read(monkeypatch):
    """Counts what is taken from input files, with the buffers made small to match the tests."""
    counts = []

    class Counted(io.FileIO):
        def readinto(self, buffer):
            counts.append(super().readinto(buffer))
            return counts[-1]

    monkeypatch.setattr(files, "_SMALL_BYTES", 0)
    monkeypatch.setattr(files, "_open", lambda file, _: io.BufferedReader(Counted(file.uri)))
    return counts


@pytest.mark.parametrize("name", NAMES)
def test_pieces_hold_each_row_once_with_the_same_default_id_in_any_order(tmp_path, name):
    rows = corpus(60)
    file = saved(tmp_path, name, rows)
    wanted = ["id", "text", DEFAULT_ID]
    whole = rows_of(read_all(file.uri, wanted))
    assert [{"id": row["id"], "text": row["text"]} for row in whole] == rows
    assert len({row[DEFAULT_ID] for row in whole}) == len(rows)
    for target in (7, 100, 700):
        pieces = pickle.loads(pickle.dumps(split(file, target)))
        assert len(pieces) > 3
        assert read_pieces(pieces, wanted) == whole
        random.Random(target).shuffle(pieces)
        assert sorted(read_pieces(pieces, wanted), key=lambda row: row["id"]) == whole


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_json_lines_can_be_cut_at_every_byte(tmp_path, end):
    data = "\ufeff" + end.join(['{"text":"é"}', "", '{"text":"雨"}', '{"text":"c"}'])
    file = saved(tmp_path, "x.jsonl", data.encode())
    for target in range(1, file.size):
        assert [row["text"] for row in read_pieces(split(file, target), ["text"])] == list("é雨c")


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl", "x.csv", "x.jsonl.zst"])
def test_a_large_file_is_read_in_pieces_from_any_store(any_uri, name):
    chance = random.Random(0)
    rows = [{"id": str(n), "text": chance.randbytes(5000).hex()} for n in range(300)]
    pieces = split(saved(any_uri, name, rows), 500_000)
    assert 5 <= len(pieces) <= 8
    assert sum(piece.text_bytes for piece in pieces) == pytest.approx(3_000_000, rel=0.1)
    assert read_pieces(pieces) == rows


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl", "x.csv", "x.jsonl.zst", "x.csv.zst"])
def test_pieces_read_in_order_cost_about_one_pass(tmp_path, name, bytes_read):
    chance = random.Random(0)
    file = saved(tmp_path, name, [{"text": chance.randbytes(500).hex()} for _ in range(8000)])
    pieces = split(file, 200_000)
    assert len(pieces) >= 35
    bytes_read.clear()
    assert len(read_pieces(pieces, ["text"])) == 8000
    assert 0.9 * file.size < sum(bytes_read) < 2 * file.size


def test_a_giant_row_group_is_not_held_in_memory(tmp_path):
    chance = random.Random(0)
    table = pa.table({"text": [chance.randbytes(1000).hex() for _ in range(40_000)]})
    pq.write_table(table, tmp_path / "x.parquet", compression="none")
    size = table.nbytes
    del table
    before = pa.total_allocated_bytes()
    peak = max(pa.total_allocated_bytes() for _ in read_all(tmp_path, ["text"]))
    assert peak - before < size / 3


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl.zst"])
def test_repeated_texts_are_sized_as_they_will_be_read(tmp_path, name):
    text = random.Random(0).randbytes(50_000).hex()
    file = saved(tmp_path, name, [{"text": text}] * 200)
    assert len(split(file, 100_000)) >= 200
    assert max(table.nbytes for table in read_all(file.uri, ["text"])) < 1.1 * files.BATCH_BYTES


@pytest.mark.parametrize("name", ["x.jsonl", "x.csv", "x.txt"])
def test_splitting_a_small_plain_file_does_not_open_it(tmp_path, name, bytes_read):
    file = saved(tmp_path, name, corpus(3))
    assert [piece.text_bytes for piece in split(file, 1 << 20)] == [file.size]
    assert not bytes_read


@pytest.mark.parametrize("name", ["x.txt.gz", "x.jsonl.gz", "x.csv.bz2", "x.txt.zst"])
def test_a_small_compressed_file_is_sized_by_its_text(tmp_path, name):
    data = b'{"text": "Rain."}\n' * 100_000
    file = saved(tmp_path, name, PACKERS[name.rpartition(".")[2]](data))
    assert file.size < 10_000
    assert [piece.text_bytes for piece in split(file, 16 << 20)] == [len(data)]


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_gone_is_an_error_when_read_and_not_when_split(tmp_path, name):
    file = saved(tmp_path, name, corpus(3))
    (tmp_path / name).unlink()
    [piece] = split(file, 1 << 20)
    assert piece.text_bytes >= file.size
    with pytest.raises(FileChanged, match=name):
        read_pieces([piece])


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl", "x.csv", "x.csv.zst"])
def test_a_file_rewritten_after_listing_is_not_called_corrupt(any_uri, name):
    chance = random.Random(0)
    rows = [{"id": str(n), "text": chance.randbytes(5000).hex()} for n in range(300)]
    pieces = split(saved(any_uri, name, rows), 500_000)
    saved(any_uri, name, rows[::-1])
    with pytest.raises(FileChanged):
        read_pieces(pieces)


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl", "x.csv", "x.tsv.zst"])
def test_a_book_fits_in_one_cell(tmp_path, name):
    book = 'He said, "go on";\tshe went.\n' * 120_000
    rows = [{"id": "1", "text": book}, {"id": "2", "text": "Short."}, {"id": "3", "text": book}]
    assert read_pieces(split(saved(tmp_path, name, rows), 500_000)) == rows


def test_the_processs_own_limit_on_csv_cells_is_neither_used_nor_changed(tmp_path):
    file = saved(tmp_path, "x.csv", [{"text": "Rain. " * 50_000}])
    before = csv.field_size_limit(1000)
    try:
        assert len(rows_of(read_all(file.uri, ["text"]))[0]["text"]) == 300_000
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(before)


@pytest.mark.parametrize("name", ["x.jsonl", "x.txt"])
def test_a_row_past_the_limit_is_refused(tmp_path, name, monkeypatch):
    monkeypatch.setattr(streams, "MAX_ROW_BYTES", 100)
    file = saved(tmp_path, name, json.dumps({"text": "x" * 200}).encode())
    with pytest.raises(CorruptInput, match="longer than the limit"):
        rows_of(read_all(file.uri, ["text"]))


@pytest.mark.parametrize("name", [name for name in NAMES if name.count(".") == 2 or "parq" in name])
def test_a_truncated_file_is_named_when_read_and_not_when_split(tmp_path, name):
    file = saved(tmp_path, name, encode(name, corpus(200))[:-30])
    pieces = split(file, 500)
    with pytest.raises(CorruptInput, match=name):
        read_pieces(pieces)


@pytest.mark.parametrize("name", [name for name in NAMES if "utf16" not in name])
def test_damage_anywhere_gives_rows_or_a_user_error(tmp_path, name):
    data, chance, refused = encode(name, corpus(20)), random.Random(0), 0
    for turn in range(30):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        try:
            pieces = split(saved(tmp_path, f"{turn}{name}", bytes(damaged)), 500)
            refused += any(row[ROW_ERROR] for row in read_pieces(pieces, ["id", "text", ROW_ERROR]))
        except UserError as error:
            assert name in str(error)
            refused += 1
    assert refused


@pytest.mark.parametrize("name", ["x.jsonl", "x.jsonl.gz"])
@pytest.mark.parametrize("target", [1, 170, 1 << 20])
def test_a_bad_line_fails_only_its_row_and_is_numbered(tmp_path, name, target):
    lines = [b'{"id": %d, "text": "fine"}\n' % n for n in range(100)]
    lines[0] = b"[INFO] starting\n"
    lines[41] = b'{"id": 41, "text": "cut of\n'
    lines[42] = b'{"text": "caf\xe9", "id": 42}\n'
    lines[70] = b'{"id": 7\n'
    lines[99] = b'{"id": 99, "text": %b\n' % (b"[" * 5000)
    data = PACKERS.get(name.rpartition(".")[2], bytes)(b"".join(lines))
    pieces = split(saved(tmp_path, name, data), target)
    rows = read_pieces(pieces, ["id", ROW_ERROR])
    assert len(rows) == 100
    assert [(row["id"], row[ROW_ERROR].split(". ")[0]) for row in rows if row[ROW_ERROR]] == [
        (None, f"{name}, line 1: not valid JSON (Expecting value)."),
        (41, f"{name}, line 42: not valid JSON (Unterminated string)."),
        (42, f"{name}, line 43: this is not UTF-8"),
        (None, f"{name}, line 71: not valid JSON (Expecting ',' delimiter)."),
        (99, f"{name}, line 100: not valid JSON (too large or too deep a value)."),
    ]
    assert [row["text"] for row in read_pieces(pieces)] == ["fine"] * 95


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b'{"text": "cut of', "half written"),
        (b'{"text": "cut\0\0\0\0\0\0 7, "text": "a"}\n{"text": "fine"}\n', "half written"),
        (b"Error 503\n" * 21, "Most rows are unreadable"),
    ],
)
@pytest.mark.parametrize("target", [100, 1 << 20])
def test_a_file_that_looks_half_written_is_unreadable(tmp_path, rest, cause, target):
    file = saved(tmp_path, "x.jsonl", b'{"text": "fine"}\n' * 20 + rest)
    with pytest.raises(CorruptInput, match=rf"x.jsonl, line 2\d: not valid JSON.*{cause}"):
        read_pieces(split(file, target), ["text", ROW_ERROR])


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl", "x.csv"])
def test_columns_are_found_whatever_their_case_and_missing_ones_are_explained(tmp_path, name):
    file = saved(tmp_path, name, [{"ID": "1", "Text ": "a", "a.b": "c"}])
    tables = read_all(file.uri, ["text", "a.b"], optional=["id", "reference"])
    assert rows_of(tables) == [{"text": "a", "a.b": "c", "id": "1", "reference": None}]
    assert len(rows_of(read_all(file.uri, [DEFAULT_ID]))) == 1
    with pytest.raises(UserError, match=f"{name} has no column 'body'.*'ID', 'Text ', 'a.b'"):
        rows_of(read_all(file.uri, ["body"]))


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("x.parquet", ["d/x.parquet:1", "d/x.parquet:2"]),
        ("x.csv", ["d/x.csv:1", "d/x.csv:2"]),
        ("x.jsonl", ["d/x.jsonl@0", "d/x.jsonl@15"]),
    ],
)
def test_a_default_id_is_the_file_and_the_place(tmp_path, name, ids):
    saved(tmp_path / "d", name, [{"text": "a"}, {"text": "b"}])
    assert [row[DEFAULT_ID] for row in rows_of(read_all(tmp_path, [DEFAULT_ID]))] == ids


@pytest.mark.parametrize("name", ["x.parquet", "x.jsonl", "x.csv"])
def test_hive_partitions_are_text_columns_unless_the_file_has_them(tmp_path, name):
    folder = tmp_path / "day=007/desk=a%2Fb/lang=__HIVE_DEFAULT_PARTITION__/id=9"
    file = saved(folder, name, [{"id": "1", "text": "a"}])
    assert columns(file).names == ["id", "text", "day", "desk", "lang"]
    assert rows_of(read_all(tmp_path, ["id", "Day", "desk", "lang"])) == [
        {"id": "1", "Day": "007", "desk": "a/b", "lang": None}
    ]


def test_parquet_keeps_its_types_but_for_the_kinds_of_string(tmp_path):
    table = pa.table(
        {
            "id": pa.array([2**63], pa.uint64()),
            "large": pa.array(["a"], pa.large_string()),
            "view": pa.array(["a"], pa.string_view()),
            "coded": pa.array(["a"]).dictionary_encode(),
            "nested": [{"x": [1]}],
        }
    )
    pq.write_table(table, tmp_path / "000000_0")
    [result] = read_all(tmp_path, table.column_names)
    assert result.to_pylist() == table.to_pylist()
    assert result.schema == columns(list_inputs(tmp_path)[0])
    assert result.schema.types[:4] == [pa.uint64(), *[pa.string()] * 3]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["7", "null", "9007199254740993"], [7, None, 9007199254740993]),
        (['"2024-01-02"', '"007"'], ["2024-01-02", "007"]),
        (["7", '"a"', "true"], ["7", "a", "true"]),
        (["1", "18446744073709551616"], ["1", "18446744073709551616"]),
        (["0.5", "9007199254740993"], ["0.5", "9007199254740993"]),
        (["9007199254740993", "0.5"], ["9007199254740993", "0.5"]),
        (["1", "0.1", "2.50", "1e22", "null"], [1.0, 0.1, 2.5, 1e22, None]),
        (["9007199254740993.0", "1.5"], ["9007199254740993.0", "1.5"]),
        (["0.12345678901234567890123"], ["0.12345678901234567890123"]),
        (["1e400", "1e-400"], ["1e400", "1e-400"]),
        (["1e9999999999999999999999"], ["1e9999999999999999999999"]),
        (["0.5", "-Infinity"], [0.5, float("-inf")]),
        (['"a"', "1.10", "7.0", "1E2"], ["a", "1.1", "7", "100"]),
        (["1.50", "0.10000000000000001"], ["1.5", "0.10000000000000001"]),
        (
            ['{"y": Infinity, "z": [-Infinity, NaN]}'],
            ['{"y": "Infinity", "z": ["-Infinity", null]}'],
        ),
        (["[0.5, 9007199254740993.5]"], ['[0.5, "9007199254740993.5"]']),
        (['"one"', '["a", "b"]', "[]", "null"], [["one"], ["a", "b"], [], None]),
        (['{"k": "é"}', "[1]"], ['{"k": "é"}', "[1]"]),
        (['"a"', "NaN"], ["a", None]),
        ([r'"cut \ud83d"'], ["cut \ufffd"]),
    ],
)
def test_json_values_lose_nothing(tmp_path, cells, expected):
    saved(tmp_path, "x.jsonl", "\n".join(f'{{"x": {cell}}}' for cell in cells).encode())
    assert [row["x"] for row in rows_of(read_all(tmp_path, ["x"]))] == expected


def test_a_json_key_may_be_missing_respelled_or_first_seen_late(tmp_path):
    rows = [{"text": "a" * 600_000}] * 3 + [{}, {"Text": "b", "reference": "r"}]
    saved(tmp_path, "x.jsonl", rows)
    assert rows_of(read_all(tmp_path, ["text"], ["reference"]))[3:] == [
        {"text": None, "reference": None},
        {"text": "b", "reference": "r"},
    ]


@pytest.mark.parametrize("name", ["x.jsonl.gz", "x.csv.gz"])
def test_a_compressed_file_may_be_empty_or_several_joined(tmp_path, name):
    saved(tmp_path / "day=1", name, gzip.compress(b""))
    saved(tmp_path / "day=2", name, encode(name, corpus(3)) * 2)
    assert rows_of(read_all(tmp_path, ["id", "text"])) == corpus(3) * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_text_file_is_one_row_however_it_was_saved(tmp_path, encoding, end):
    saved(tmp_path / "notes", "A.TXT", f"Café.{end}{end}Rain.{end}".encode(encoding))
    (tmp_path / "empty.md").touch()
    assert rows_of(read_all(tmp_path, ["id", "text"])) == [
        {"id": "empty.md", "text": ""},
        {"id": "notes/A.TXT", "text": "Café.\n\nRain."},
    ]


@pytest.mark.parametrize("name", ["x.txt", "x.csv", "x.jsonl"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "utf-32"])
def test_an_encoding_is_never_guessed(tmp_path, name, encoding):
    text = '{"text": "a"}\n{"text": "café"}' if name == "x.jsonl" else "text\ncafé"
    saved(tmp_path, name, text.encode(encoding))
    place = ", line 2" if encoding == "cp1252" else ""
    with pytest.raises(CorruptInput, match=f"{name}{place}: this is not UTF-8"):
        rows_of(read_all(tmp_path, ["text"]))
