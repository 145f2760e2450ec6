"""From a corpus's columns to examples, and those as Arrow rows that Ray Data can shuffle."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from ray_summ.storage import inputs
from ray_summ.text.markup import TextFormat, prose_if_any
from ray_summ.training.examples import Example
from ray_summ.training.objectives.base import Objective

_SCHEMA = pa.schema(
    {
        "text": pa.large_string(),
        "references": pa.list_(pa.large_string()),
        "side": pa.large_binary(),
        "blocks": pa.large_binary(),
        "key": pa.int64(),
    }
)


@dataclass(frozen=True)
class ExampleReader:
    objective: Objective
    text_column: str
    reference_column: str
    characters: int
    """Texts and references are cut to this length."""
    text_format: TextFormat = "auto"

    @property
    def columns(self) -> list[str]:
        references = [self.reference_column] if self.objective.needs_references else []
        return list(dict.fromkeys([self.text_column, *references, *self.objective.side_columns]))

    def examples(self, table: pa.Table) -> list[Example]:
        """What there is to learn from in a table that has `columns`."""
        needed, limit = self.objective.needs_references, self.characters
        references = (
            inputs.references(table[self.reference_column]) if needed else [[]] * len(table)
        )
        side = {name: table[name].to_pylist() for name in self.objective.side_columns}
        rows = [
            Example(
                prose.text.strip()[:limit],
                [reference[:limit] for reference in references[row]],
                {name: cells[row] for name, cells in side.items()},
                prose.blocks,
            )
            for row, cell in enumerate(inputs.texts(table[self.text_column]))
            if (prose := prose_if_any(cell, self.text_format))
            and prose.text.strip()
            and (references[row] or not needed)
        ]
        return list(self.objective.examples(rows)) if rows else []


def to_table(examples: Iterable[Example], seed: int) -> pa.Table:
    """Sorting by `key` shuffles them, in the same way on every rerun."""
    rows = [
        {
            "text": text,
            "references": references,
            "side": pickle.dumps(side) if side else None,
            "blocks": pickle.dumps(blocks),
            "key": zlib.crc32(text.encode(), seed),
        }
        for text, references, side, blocks in examples
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def examples_in(tables: Iterable[pa.Table]) -> Iterator[Example]:
    for table in tables:
        sides: list[dict] = [pickle.loads(s) if s else {} for s in table["side"].to_pylist()]
        blocks = map(pickle.loads, table["blocks"].to_pylist())
        texts, references = table["text"].to_pylist(), table["references"].to_pylist()
        yield from map(Example, texts, references, sides, blocks)
