"""The library's rate while other processes keep every core busy, with no thread limit set.

python benchmarks/busy.py DATA/cnndm/test
"""

import argparse
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from harness import Corpus, figure, timed

import ray_summ
from ray_summ.system.cores import available_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, default=500)
    arguments = parser.parse_args()
    texts, summarizer = Corpus.read(arguments.corpus).head(arguments.rows).texts, ray_summ.load()
    with ExitStack() as stack:
        for _ in range(available_cores()):
            rival = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", "while True: pass"])
            )
            stack.callback(rival.kill)
        _, seconds = timed(summarizer.summarize, texts)
    print(f"{figure(len(texts) / seconds)} documents a core second")


if __name__ == "__main__":
    main()
