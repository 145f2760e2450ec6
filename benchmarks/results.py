"""Prints a benchmark's tables and, under --record, writes them into docs/results.md.

    options = results.parser(__doc__).parse_args()
    results.record(options, "gpu", [Table(["task", "documents/s"], rows)], device="cuda")

A section's figures lie between `<!-- begin NAME -->` and `<!-- end NAME -->`. Under its tables, a
numbered list says how each run was made. Where there are several runs, a last column gives each
row's number.
"""

import argparse
import platform
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ray_summ.version import __version__

PAGE = Path(__file__).resolve().parents[1] / "docs/results.md"
NO_NETWORK = "no neural network"
"""The precision of a benchmark that has none to choose."""

_RUN_COLUMN = "run"
_SPLITS = ("train", "validation", "test")
_INSTRUCTIONS = {
    "avx512_bf16": "AVX-512 BF16",
    "avx512f": "AVX-512",
    "avx2": "AVX2",
}


class Table(NamedTuple):
    """The first cell of the header names the table, and that of a row names the row."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class _Row(NamedTuple):
    cells: list[str]
    run: str


_Block = dict[tuple[str, ...], dict[str, _Row]]
"""Rows by their name, for each header."""


def parser(description: str | None) -> argparse.ArgumentParser:
    """With the options that all benchmarks share. Give every path of your own `type=Path`."""
    shared = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    shared.add_argument("--record", action="store_true", help="write the tables into the page")
    shared.add_argument("--page", type=Path, default=PAGE, help="by default docs/results.md")
    return shared


def record(
    options: argparse.Namespace,
    section: str,
    tables: Sequence[Table],
    *,
    device: str = "cpu",
    precision: str = "auto",
    partial: bool = False,
) -> None:
    """A `partial` run replaces only the rows that it has; any other, the whole section."""
    run = (
        f"`{command(options, sys.argv)}`: ray-summ {__version__}, {_hardware(device)}, "
        f"{_auto_precision(device) if precision == 'auto' else precision}."
    )
    print(_render(_merged({}, tables, run)), end="\n\n", flush=True)
    if options.record:
        write(options.page, section, tables, run, partial)


def write(page: Path, section: str, tables: Sequence[Table], run: str, partial: bool) -> None:
    begin, end = f"<!-- begin {section} -->\n", f"<!-- end {section} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    old, found, after = rest.partition(end)
    if not found:
        sys.exit(f"{page} has no section between {begin.strip()} and {end}.")
    block = _merged(_parse(old) if partial else {}, tables, run)
    page.write_text(f"{before}{begin}\n{_render(block)}\n\n{end}{after}", encoding="utf-8")


def command(options: argparse.Namespace, argv: Sequence[str]) -> str:
    """As it was typed, less the shared options, and with a placeholder for each path."""
    names = {
        value: f"DATA/{corpus_name(value)}" if name == "corpus" else name.upper()
        for name, value in vars(options).items()
        if isinstance(value, Path)
    }
    words, typed = [], iter(_split_options(argv[1:]))
    for word in typed:
        if word == "--page":
            next(typed)
        elif word != "--record":
            words.append(names.get(Path(word), word))
    return shlex.join(["python", f"benchmarks/{Path(argv[0]).name}", *words])


def corpus_name(path: Path) -> str:
    """Its place in the data folder, such as `bbc` or `cnndm/test`."""
    path = path.absolute()
    return f"{path.parent.name}/{path.name}" if path.name in _SPLITS else path.name


def sample_name(corpus: Path, rows: int) -> str:
    return f"`{corpus_name(corpus)}`, {rows:,} rows"


def _split_options(words: Iterable[str]) -> list[str]:
    return [part for w in words for part in (w.split("=", 1) if w.startswith("--") else [w])]


def _hardware(device: str) -> str:
    if not device.startswith("cuda"):
        return _processor()
    import torch

    return f"{torch.cuda.get_device_name(device)} beside {_processor()}"


def _processor() -> str:
    path = Path("/proc/cpuinfo")
    about = path.read_text() if path.exists() else ""
    model = re.search(r"model name\s*: (.+)", about)
    name = model[1] if model else platform.machine()
    best = next((words for flag, words in _INSTRUCTIONS.items() if flag in about.split()), None)
    return f"{name} with {best}" if best else name


def _auto_precision(device: str) -> str:
    from ray_summ.nn.devices import choose_device, choose_dtype

    return str(choose_dtype("auto", choose_device(device))).removeprefix("torch.")


def _merged(block: _Block, tables: Sequence[Table], run: str) -> _Block:
    for header, rows in tables:
        for row in rows:
            cells = [str(cell) for cell in row]
            if len(cells) != len(header):
                raise ValueError(f"The row {cells} does not fit the header {header}.")
            block.setdefault(tuple(header), {})[cells[0]] = _Row(cells, run)
    return block


def _render(block: _Block) -> str:
    runs = list(dict.fromkeys(row.run for rows in block.values() for row in rows.values()))
    parts = []
    for header, rows in block.items():
        lines = [
            [*header, _RUN_COLUMN],
            ["---", *["--:"] * len(header)],
            *([*row.cells, str(runs.index(row.run) + 1)] for row in rows.values()),
        ]
        width = len(header) + (len(runs) > 1)
        parts.append("\n".join(f"| {' | '.join(line[:width])} |" for line in lines))
    parts.append("\n".join(f"{number}. {run}" for number, run in enumerate(runs, 1)))
    return "\n\n".join(parts)


def _parse(text: str) -> _Block:
    runs = re.findall(r"^\d+\. (.+)", text, re.MULTILINE)
    block: _Block = {}
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        header, _, *rows = (
            [cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        width = len(header) - (len(runs) > 1)
        for row in rows:
            run = runs[int(row[-1]) - 1] if len(runs) > 1 else runs[0]
            _merged(block, [Table(header[:width], [row[:width]])], run)
    return block
