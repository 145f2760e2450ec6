"""Input files: list them, split each into pieces (ranges of rows), and read a piece anywhere."""

from ray_summ.storage.inputs.cells import (
    bytes_in,
    is_nested,
    labels,
    may_be_chat,
    number_text,
    plain,
    references,
    resolve,
    storable,
    texts,
)
from ray_summ.storage.inputs.files import CorruptInput, InputFile, Piece
from ray_summ.storage.inputs.listing import list_inputs
from ray_summ.storage.inputs.reading import (
    DEFAULT_ID,
    ROW_ERROR,
    columns,
    note_on_lost_column,
    read,
    read_all,
    split,
    split_all,
)
from ray_summ.storage.inputs.tables.rows import TableFile

__all__ = [
    "DEFAULT_ID",
    "ROW_ERROR",
    "CorruptInput",
    "InputFile",
    "Piece",
    "TableFile",
    "bytes_in",
    "columns",
    "is_nested",
    "labels",
    "list_inputs",
    "may_be_chat",
    "note_on_lost_column",
    "number_text",
    "plain",
    "read",
    "read_all",
    "references",
    "resolve",
    "split",
    "split_all",
    "storable",
    "texts",
]
