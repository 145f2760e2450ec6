"""Reads the corpora, and joins the stored labels to the texts that they describe."""

import json
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from zlib import crc32

import pyarrow.dataset as ds

from ray_summ.errors import UserError
from ray_summ.text.markup import Prose, prose_if_any


def prose_of(
    corpus: Path, ids: Collection[str] | None = None, most: int = 1 << 30
) -> dict[str, Prose]:
    """By id, the texts of a corpus's `train` rows: all or those named, up to `most`."""
    wanted = None if ids is None else ds.field("id").isin(ids)
    found = {}
    for row in ds.dataset(corpus / "train").head(most, ["id", "text"], filter=wanted).to_pylist():
        if prose := prose_if_any(row["text"]):
            found[row["id"]] = prose
    return found


def labelled_rows(labels: Path, data: Path) -> Iterator[tuple[dict[str, Any], Prose]]:
    """A row's `span` points into its text's prose, and its `crc32` is that of those characters."""
    rows = map(json.loads, labels.read_text().splitlines())
    for corpus, group in groupby(rows, lambda row: row["corpus"]):
        own = list(group)
        texts = prose_of(data / corpus, {row["id"] for row in own})
        for row in own:
            prose = texts.get(row["id"], Prose(""))
            if crc32(prose.text[slice(*row["span"])].encode()) != row["crc32"]:
                raise UserError(f"Row {row['id']} of {corpus} is not the text that was labelled.")
            yield row, prose
