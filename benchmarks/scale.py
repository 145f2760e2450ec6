"""How the job scales: start-up, two actors against the library, growth, and reruns.

    python benchmarks/scale.py CORPUS [--method NAME] [--rows 200000] [--only small growth rerun]

The corpus is repeated, with a numbered sentence added to each copy, until it has enough rows.
Wants Linux and two idle cores.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
os.environ["OMP_NUM_THREADS"] = "1"

import results  # noqa: E402

import ray_summ  # noqa: E402
from ray_summ.storage import inputs  # noqa: E402
from tests.ray_cluster import processes_in  # noqa: E402

SOURCE_ROWS = 5000


class Bench:
    def __init__(self, corpus, method, folder):
        self.method, self.folder = method, folder
        self.texts, self.references = [], []
        for table in inputs.read_all(corpus, ["text"], ["reference"]):
            self.texts += [text or "" for text in inputs.texts(table["text"])]
            self.references += inputs.references(table["reference"])
            if len(self.texts) >= SOURCE_ROWS:
                break

    def text(self, row, edited=False):
        return f"{self.texts[row % len(self.texts)]} this is {'edit' if edited else 'copy'} {row} ."

    def write(self, rows, per_file, name="part", references=False, edited=()):
        shutil.rmtree(self.folder / "in", ignore_errors=True)
        (self.folder / "in").mkdir()
        for start in range(0, len(rows), per_file):
            ids = list(rows[start : start + per_file])
            columns = {"id": ids, "text": [self.text(row, row in edited) for row in ids]}
            if references:
                columns["reference"] = [self.references[row % len(self.texts)] for row in ids]
            pq.write_table(pa.table(columns), self.folder / "in" / f"{name}-{start:09}.parquet")

    def run(self, *options, fresh=True, memory=False):
        """The report, the seconds by the clock, and the peak memory of all the job's processes."""
        if fresh:
            shutil.rmtree(self.folder / "out", ignore_errors=True)
        command = [sys.executable, ROOT / "jobs/summarize.py", "--method", self.method, *options]
        started, peak = time.perf_counter(), 0
        job = subprocess.Popen(
            [*command, "--input", self.folder / "in", "--output", self.folder / "out"],
            env=os.environ | {"RAY_ADDRESS": "local"},
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        while job.returncode is None:
            peak = max(peak, megabytes(job.pid)) if memory else 0
            with suppress(subprocess.TimeoutExpired):
                job.wait(2 if memory else None)
        seconds = time.perf_counter() - started
        if job.returncode:
            sys.exit(f"The job ended with status {job.returncode}.")
        return json.loads((self.folder / "out/report.json").read_text()), seconds, peak


def megabytes(session):
    """Proportional set size, which counts a shared page once."""
    total = 0
    for process in processes_in(session):
        with suppress(OSError, IndexError):
            total += int(
                Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
            )
    return total / 1024


def seconds_cell(seconds):
    return f"{seconds:.{0 if seconds >= 10 else 1}f}"


def small(bench, _):
    bench.write(range(10), 10)
    lines = [
        [f"`--engine {engine}`", seconds_cell(bench.run("--engine", engine)[1])]
        for engine in ("auto", "ray")
    ]
    return results.Table([f"`{bench.method}`, 10 rows", "seconds"], lines)


def growth(bench, rows):
    """Without references, because the library scores nothing."""
    summarizer = ray_summ.load(bench.method)
    texts = [bench.text(row) for row in range(min(rows // 10, SOURCE_ROWS))]
    summarizer.summarize(texts[:100])
    started = time.perf_counter()
    summarizer.summarize(texts)
    rate = len(texts) / (time.perf_counter() - started)
    lines = []
    for count in (rows // 10, rows):
        bench.write(range(count), 10_000)
        report, seconds, peak = bench.run("--engine", "ray", "--workers", "2", memory=True)
        steady = report["throughput"]["rows_per_second_once_started"]
        cells = seconds_cell(seconds), f"{peak / 1024:.1f}", f"{steady:,.0f}"
        lines.append([f"{count:,} rows", *cells, f"{steady / (2 * rate):.0%}"])
    columns = ["seconds", "peak GB", "rows/s once started", "of twice the library's rate"]
    return results.Table([f"`{bench.method}`, two actors", *columns], lines)


def rerun(bench, rows):
    """The second corpus has 1% of its rows edited, all of them shuffled, and other file names."""
    order, chance = list(range(rows // 2)), random.Random(0)
    bench.write(order, 10_000, references=True)
    report, seconds, _ = bench.run()
    lines = [["the first run", seconds_cell(seconds), f"{report['rows']['computed']:,}"]]
    chance.shuffle(order)
    edited = set(chance.sample(order, len(order) // 100))
    bench.write(order, 7_000, "again", references=True, edited=edited)
    for name, expected in (("1% edited, in new files", len(edited)), ("unchanged", 0)):
        report, seconds, _ = bench.run(fresh=False)
        computed = report["rows"]["computed"]
        lines.append([name, seconds_cell(seconds), f"{computed:,}"])
        if computed != expected or report["rows"]["total"] != len(order):
            sys.exit(f"Exactly {expected:,} of {len(order):,} rows should have been computed.")
    title = f"`{bench.method}`, {len(order):,} rows"
    return results.Table([title, "seconds", "rows computed"], lines)


def main():
    parts = {part.__name__: part for part in (small, growth, rerun)}
    parser = results.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--method", default="bottom-up")
    parser.add_argument("--rows", type=int, default=200_000, help="the rerun has half as many")
    parser.add_argument("--only", nargs="+", choices=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.corpus, options.method, Path(folder))
        tables = [parts[name](bench, options.rows) for name in options.only or parts]
    results.record(options, "scale", tables, partial=bool(options.only))


if __name__ == "__main__":
    main()
