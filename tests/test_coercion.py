"""What `summarize` and `rouge` take as a column."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ray_summ
from ray_summ import UserError

TEXTS = ["Café prices rose. The dam held firm. Nobody left.", None, "Rain fell. Cats slept on."]


def encoded(cells):
    return [cell and cell.encode() for cell in cells]


COLUMNS = {
    "Arrow": pa.array,
    "chunked": lambda cells: pa.chunked_array([cells[:1], cells[1:]], pa.large_string()),
    "dictionary": lambda cells: pa.array(cells).dictionary_encode(),
    "binary": lambda cells: pa.array(encoded(cells)),
    "Arrow scalars": lambda cells: list(pa.array(cells)),
    "Series": lambda cells: pd.Series(cells, ["columns", "b", "c"][: len(cells)]),
    "Series with NA": lambda cells: pd.Series(cells, dtype="string"),
    "categories": lambda cells: pd.Series(cells, dtype="category"),
    "NumPy objects": lambda cells: np.array([cell or np.nan for cell in cells], object),
    "masked": lambda cells: np.ma.array([c or "" for c in cells], mask=[not c for c in cells]),
    "NaN": lambda cells: [cell or np.float32("nan") for cell in cells],
    "generator": iter,
}
WRONG = [
    (pd.DataFrame({"text": TEXTS}), "whole DataFrame: pass one column"),
    (pa.table({"text": TEXTS}), "whole Table"),
    (pa.record_batch({"text": TEXTS}), "whole RecordBatch"),
    (pa.table({"text": TEXTS}).to_reader(), "whole RecordBatchReader"),
    (pd.DataFrame({"text": TEXTS}).to_records(), "whole recarray"),
    ({"text": TEXTS}, "whole dict"),
    (b"Some text.", "one bytes: put it in a list"),
    (pa.scalar("Some text."), "one StringScalar"),
    (np.array("Some text."), "one ndarray"),
    (None, "one NoneType"),
]


@pytest.fixture(scope="module")
def mmr():
    return ray_summ.load("mmr", max_words=4)


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_gives_what_a_list_gives(mmr, kind):
    column, queries = COLUMNS[kind], ["dam", "dam", None]
    expected = mmr.summarize(TEXTS, queries)
    assert (expected[0].text, expected[1].error) == ("The dam held firm.", "the text is null")
    assert mmr.summarize(column(TEXTS), column(queries)) == expected

    summaries = ["Prices rose.", "Any.", "Cats slept."]
    scores = ray_summ.rouge(column(summaries), column(TEXTS))
    assert math.isnan(scores[1]["rouge1"].f)
    assert scores[::2] == ray_summ.rouge(summaries[::2], TEXTS[::2])


@pytest.mark.parametrize(("wrong", "message"), WRONG)
def test_what_is_no_column_is_refused(mmr, wrong, message):
    for call in (
        lambda: mmr.summarize(wrong),
        lambda: ray_summ.rouge(wrong, ["a"]),
        lambda: ray_summ.rouge(["a"], wrong),
    ):
        with pytest.raises(UserError, match=message):
            call()


@pytest.mark.parametrize(
    ("rows_of", "message"),
    [
        (lambda frame: frame.to_dict("records"), "whole table as a list of dict"),
        (lambda frame: pa.table(frame).to_batches(), "whole table as a list of RecordBatch"),
        (lambda frame: frame.to_numpy(), r"whole array of 2 dimensions: .* rows\[:, 0\]"),
    ],
)
def test_the_rows_of_a_table_are_refused_at_once(mmr, rows_of, message):
    rows = rows_of(pd.DataFrame({"id": ["a", "b", "c"], "text": TEXTS}))
    for arguments in ([rows], [TEXTS, rows]):
        with pytest.raises(UserError, match=message):
            mmr.summarize(*arguments)
    assert [bool(one.error) for one in mmr.summarize([{"a": 1}, TEXTS[0]])] == [True, False]
    assert mmr.summarize([]) == []


def test_one_query_of_any_kind_serves_all(mmr):
    for query in (b"dam", pa.scalar("dam"), np.str_("dam")):
        assert mmr.summarize(TEXTS, query) == mmr.summarize(TEXTS, "dam")
    assert mmr.summarize(TEXTS, math.nan) == mmr.summarize(TEXTS)
    with pytest.raises(UserError, match="list of queries, not a whole dict"):
        mmr.summarize(TEXTS[:1], {"query": "dam"})


def test_a_cell_that_is_no_text_fails_alone(mmr):
    *failed, good = mmr.summarize([b"\xff", TEXTS[0], TEXTS[0]], [None, 7, "dam"])
    assert [summary.error for summary in failed] == [
        "the text is a bytes, not a string",
        "the query is a int, not a string",
    ]
    assert good.text == "The dam held firm."


def test_several_references_may_lie_in_any_list():
    several = [["the dam", None, "rain fell"]]
    expected = ray_summ.rouge(["rain fell"], several)
    assert expected[0]["rouge2"].f == 100
    for column in (pa.array(several), pa.array(several).to_pandas(), np.array(several)):
        assert ray_summ.rouge(["rain fell"], column) == expected
    with pytest.raises(UserError, match="not str and dict"):
        ray_summ.rouge(["text"], [{"text": "rain fell"}])
