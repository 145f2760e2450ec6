"""How the job scales: start-up, two actors against the library, growth, and reruns.

    python benchmarks/scale.py CORPUS [--method NAME] [--rows 200000] [--only small growth rerun]

The corpus is repeated, with a numbered sentence added to each copy, until it has enough rows.
Wants Linux and two idle cores.
"""

import argparse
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


def small(bench, _):
    bench.write(range(10), 10)
    for engine in ("auto", "ray"):
        print(f"10 rows, --engine {engine}: {bench.run('--engine', engine)[1]:.1f} s")


def growth(bench, rows):
    """Without references, because the library scores nothing."""
    summarizer = ray_summ.load(bench.method)
    texts = [bench.text(row) for row in range(min(rows // 10, SOURCE_ROWS))]
    summarizer.summarize(texts[:100])
    started = time.perf_counter()
    summarizer.summarize(texts)
    rate = len(texts) / (time.perf_counter() - started)
    print(f"library, one core: {rate:,.0f} rows/s")
    measured = []
    for count in (rows // 10, rows):
        bench.write(range(count), 10_000)
        report, seconds, peak = bench.run("--engine", "ray", "--workers", "2", memory=True)
        speed = report["throughput"]
        steady = speed["rows_per_second_once_started"]
        measured.append((speed["seconds_once_started"], peak))
        print(
            f"{count:,} rows, {speed['workers']} actors: {seconds:.1f} s, {peak:,.0f} MB; once "
            f"started {steady:,.0f} rows/s, {steady / (2 * rate):.0%} of twice the library's"
        )
    time_ratio, memory_ratio = (large / little for little, large in zip(*measured, strict=True))
    print(f"10 times the rows: {time_ratio:.1f} times the time, {memory_ratio - 1:+.0%} memory")


def rerun(bench, rows):
    """The second corpus has 1% of its rows edited, all of them shuffled, and other file names."""
    order, chance = list(range(rows // 2)), random.Random(0)
    bench.write(order, 10_000, references=True)
    report, first, _ = bench.run()
    print(f"{len(order):,} rows, first run: {first:.1f} s ({report['throughput']['engine']})")
    chance.shuffle(order)
    edited = set(chance.sample(order, len(order) // 100))
    bench.write(order, 7_000, "again", references=True, edited=edited)
    for name, expected in (("1% edited and re-sharded", len(edited)), ("unchanged", 0)):
        report, seconds, _ = bench.run(fresh=False)
        computed, engine = report["rows"]["computed"], report["throughput"]["engine"]
        print(f"{name}: {computed:,} computed in {seconds:.1f} s, {seconds / first:.1%} ({engine})")
        if computed != expected or report["rows"]["total"] != len(order):
            sys.exit(f"Exactly {expected:,} of {len(order):,} rows should have been computed.")


def main():
    parts = {part.__name__: part for part in (small, growth, rerun)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--method", default="bottom-up")
    parser.add_argument("--rows", type=int, default=200_000, help="the rerun has half as many")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.corpus, options.method, Path(folder))
        for name in options.only:
            parts[name](bench, options.rows)


if __name__ == "__main__":
    main()
