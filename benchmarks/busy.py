"""The library's rate with no thread limit while every core is busy, and then on one pinned core.

python benchmarks/busy.py DATA/cnndm/test
"""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import results
from harness import SPEED, Corpus, figure, timed, use_one_core

import ray_summ
from ray_summ.system.cores import available_cores


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=500)
    options = parser.parse_args()
    texts, summarizer = Corpus.read(options.corpus).head(options.rows).texts, ray_summ.load()
    with ExitStack() as stack:
        for _ in range(available_cores()):
            rival = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", "while True: pass"])
            )
            stack.callback(rival.kill)
        _, busy = timed(summarizer.summarize, texts)
    use_one_core()
    _, alone = timed(summarizer.summarize, texts)
    rows = [
        ["another process spins on every core", figure(len(texts) / busy)],
        ["alone on one pinned core", figure(len(texts) / alone)],
    ]
    results.record(options, "busy", [results.Table(["`bottom-up`", SPEED], rows)])


if __name__ == "__main__":
    main()
