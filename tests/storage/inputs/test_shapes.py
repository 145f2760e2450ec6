"""JSON that is not in lines, Arrow, files with no extension, nested fields and chats."""

import gzip
import json

import pyarrow as pa
import pytest

from ray_summ import UserError
from ray_summ.pipeline.columns import Columns
from ray_summ.storage.inputs import (
    DEFAULT_ID,
    ROW_ERROR,
    CorruptInput,
    json_stream,
    list_inputs,
    read_all,
    split,
    streams,
)
from ray_summ.storage.inputs.parquet.footer import footer_of
from tests.storage.inputs.test_reading import corpus, encode, read_pieces, rows_of, saved

TICKETS = [
    {"ticket": {"body": "Rain.", "by": {"name": "Ann"}}, "a": {"b": "inner"}, "a.b": "own"},
    {"ticket": None, "a": {"b": "inner"}, "a.b": "own"},
]
CHAT = [{"role": "user", "content": "Is it open?"}, {"role": "assistant", "content": "No."}]


def arrow(rows, new=pa.ipc.new_stream, **options):
    table, sink = pa.Table.from_pylist(rows), pa.BufferOutputStream()
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=25)
    return sink.getvalue().to_pybytes()


def dumped(value, **options):
    return json.dumps(value, ensure_ascii=False, **options).encode()


WRITERS = {
    "line.json": dumped,
    "indented.json": lambda rows: b"\xef\xbb\xbf" + dumped(rows, indent=2),
    "escaped.json.gz": lambda rows: gzip.compress(json.dumps(rows).encode()),
    "jq.json": lambda rows: b"\n".join(dumped(row, indent=1) for row in rows),
    "firehose-1-2025": lambda rows: gzip.compress(b"".join(map(dumped, rows))),
    "athena.gz": lambda rows: encode("x.jsonl.gz", rows),
    "plain_000": lambda rows: encode("x.jsonl", rows),
    "stream.arrow": arrow,
    "file.feather": lambda rows: arrow(rows, pa.ipc.new_file, compression="lz4"),
    "x.parquet": lambda rows: encode("x.parquet", rows),
}


def cells(file, **named):
    rows, failures = Columns.choose(named, ["text"]).read(split(file, 1 << 20))
    return failures or rows["text"]


@pytest.mark.parametrize("name", WRITERS)
def test_pieces_hold_each_row_once(tmp_path, name):
    rows = corpus(60)
    file = saved(tmp_path, name, WRITERS[name](rows))
    ids = rows_of(read_all(file.uri, [DEFAULT_ID]))
    assert len({row[DEFAULT_ID] for row in ids}) == 60
    for target in (50, 700):
        pieces = split(file, target)
        assert len(pieces) > 3
        assert read_pieces(pieces) == rows
        assert read_pieces(pieces, [DEFAULT_ID]) == ids
        assert sorted(read_pieces(pieces[::-1]), key=lambda row: row["id"]) == rows


@pytest.mark.parametrize("block", range(1, 12))
def test_a_json_array_may_be_cut_into_blocks_anywhere(tmp_path, block, monkeypatch):
    rows = [{"text": "é🌧\\", "more": [True, None, -1.5e-7]}, {"text": "]"}] * 3
    file = saved(tmp_path, "x.json", json.dumps(rows).encode())
    monkeypatch.setattr(json_stream, "_BLOCK_BYTES", block)
    assert [json.loads(text) for _, text in json_stream.records(file)] == rows


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"x.parquet"}))
@pytest.mark.parametrize("lost", [2, 8, 300])
def test_a_cut_off_file_is_unreadable(tmp_path, name, lost):
    file = saved(tmp_path, name, WRITERS[name](corpus(60))[: -lost - (name == "plain_000")])
    with pytest.raises(CorruptInput, match=name):
        read_pieces(split(file, 700))


def test_an_array_that_stops_after_a_record_is_unreadable(tmp_path):
    file = saved(tmp_path, "x.json", b'[\n{"text": "a"},\n{"text": "b"}\n')
    with pytest.raises(CorruptInput, match="line 4, byte 31: not valid JSON"):
        read_pieces(split(file, 700), ["text"])


def test_an_item_that_is_no_record_fails_alone(tmp_path):
    saved(tmp_path, "x.json", b'[{"text": "a"}, null, {"text": "b"}]')
    assert [row[ROW_ERROR] for row in rows_of(read_all(tmp_path, [ROW_ERROR]))] == [
        None,
        "x.json, byte 16: not a JSON object.",
        None,
    ]


def test_deep_nesting_and_a_bomb_are_refused(tmp_path, monkeypatch):
    deep = saved(tmp_path, "x.json", b'[{"text": ' + b"[" * 100_000)
    with pytest.raises(CorruptInput, match="too deep"):
        rows_of(read_all(deep.uri, ["text"]))
    monkeypatch.setattr(streams, "MAX_ROW_BYTES", 3 << 20)
    bomb = saved(tmp_path, "x.gz", gzip.compress((b" " * 5000 + b"\n") * 1000))
    with pytest.raises(CorruptInput, match="decompression bomb"):
        rows_of(read_all(bomb.uri, ["text"]))


@pytest.mark.parametrize("name", ["athena.gz", "line.json", "stream.arrow", "x.parquet"])
def test_a_field_is_named_by_its_path_and_a_column_of_that_name_wins(tmp_path, name):
    file = saved(tmp_path, name, WRITERS[name](TICKETS))
    names = ["Ticket.Body", "ticket.by.name", "a.b"]
    assert [list(row.values()) for row in rows_of(read_all(file.uri, names))] == [
        ["Rain.", "Ann", "own"],
        [None, None, "own"],
    ]
    assert cells(file, text="ticket.body") == ["Rain.", None]
    assert "Name a field as ticket.FIELD" in cells(file, text="ticket")[file.uri]
    with pytest.raises(UserError, match=r"no column 'ticket.text'.*'ticket.body'"):
        rows_of(read_all(file.uri, ["ticket.text"]))


@pytest.mark.parametrize("name", ["athena.gz", "stream.arrow", "x.parquet"])
def test_a_list_of_messages_is_read_as_its_transcript(tmp_path, name):
    file = saved(tmp_path, name, WRITERS[name]([{"text": CHAT}, {"text": None}]))
    assert cells(file, text=None) == ["user: Is it open?\nassistant: No.", None]


def test_an_object_among_strings_is_no_text_but_is_kept_as_json(tmp_path):
    values = ["Rain.", {"k": "v"}, '{"k": "v"}', ["A.", "B."], None]
    file = saved(tmp_path, "x.jsonl", [{"text": value} for value in values])
    rows, _ = Columns.choose({"text": None}, ["text"], ["text"]).read(split(file, 1 << 20))
    assert rows["text"] == ["Rain.", {"k": "v"}, '{"k": "v"}', "A.\nB.", None]
    kept = ["Rain.", '{"k": "v"}', '{"k": "v"}', '["A.", "B."]', None]
    assert rows.carried["text"] == pa.chunked_array([kept])


def test_a_field_is_read_without_the_rest_of_its_parquet_column(tmp_path):
    file = saved(tmp_path, "x.parquet", TICKETS)
    [other] = footer_of(file).chunks([0], ["ticket.by.name"])[0]
    data, (start, stop) = bytearray((tmp_path / "x.parquet").read_bytes()), other.range
    data[start:stop] = b"\xff" * (stop - start)
    assert cells(saved(tmp_path, "y.parquet", bytes(data)), text="ticket.body") == ["Rain.", None]


def test_a_saved_dataset_is_the_files_that_its_state_lists(tmp_path):
    data = "train/data-00000-of-00001.arrow"
    state = json.dumps({"_data_files": [{"filename": data.partition("/")[2]}]})
    (tmp_path / "train").mkdir()
    stale = ["train/cache-0123456789abcdef.arrow", "train/data-00001-of-00002.arrow"]
    for name in (data, *stale, "dataset_dict.json", "train/dataset_info.json", "train/state.json"):
        (tmp_path / name).write_text(state)
    assert [file.name for file in list_inputs(tmp_path)] == [data]
    (tmp_path / data).unlink()
    with pytest.raises(UserError, match=f"lists {data}, which is missing"):
        list_inputs(tmp_path)


def test_files_with_no_extension_may_have_a_byte_order_mark_and_a_wrong_one_is_told_why(tmp_path):
    (tmp_path / "a").write_text('\ufeff{"text": "One."}\n')
    assert [table["text"].to_pylist() for table in read_all(tmp_path, ["text"])] == [["One."]]
    (tmp_path / "a").write_text("From: ann@example.com\n\nOne.")
    with pytest.raises(CorruptInput, match="needs its extension"):
        list(read_all(tmp_path, ["text"]))


def test_an_array_need_not_start_with_an_object(tmp_path):
    (tmp_path / "a.json").write_text('[\n null,\n {"text": "One."}\n]')
    assert [table["text"].to_pylist() for table in read_all(tmp_path, ["text"])] == [["One."]]
    (tmp_path / "a.json").write_text('[\n "One.",\n "Two."\n]')
    with pytest.raises(CorruptInput, match="not a JSON object"):
        list(read_all(tmp_path, ["text"]))
