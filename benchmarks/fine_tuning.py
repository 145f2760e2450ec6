"""What one epoch of fine-tuning on a small sample adds to the shipped model's ROUGE-1.

    python benchmarks/fine_tuning.py DATA NAME... [--training-rows N]

Each NAME is a corpus in DATA with train/, validation/ and test/. The word limit, the test rows and
the scoring are those of kinds.py.
"""

import tempfile
from pathlib import Path

import results
import torch
from harness import interval
from kinds import KINDS, rouge1
from training import Recipe

import ray_summ
from ray_summ.methods import DEFAULT_METHOD


def measure(name: str, data: Path, training_rows: int) -> list[object]:
    limit, test = {"max_words": KINDS[name].max_words}, KINDS[name].read(data)
    config = {"epochs": 1, "validation_rows": 100, "summarize": limit}
    recipe = Recipe(
        method=DEFAULT_METHOD, config=config, training_rows=training_rows, fine_tuning=True
    )
    with tempfile.TemporaryDirectory() as folder:
        progress = recipe.train(data / name, Path(folder, "model"), "shipped")
        summarizers = [ray_summ.load(model=own, **limit) for own in ("shipped", f"{folder}/model")]
        before, after = (
            rouge1(test, [summary.text for summary in summarizer.summarize(test.texts)])
            for summarizer in summarizers
        )
    gain = f"{(after - before).mean():+.1f} {interval(after - before)}"
    return [f"`{name}`", f"{progress.documents:,}", f"{after.mean():.1f}", gain]


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    split = [name for name, kind in KINDS.items() if kind.folder == f"{name}/test"]
    parser.add_argument("names", nargs="+", choices=split, metavar="NAME")
    parser.add_argument("--training-rows", type=int, default=1000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    rows = [measure(name, options.data, options.training_rows) for name in options.names]
    header = ["corpus", "examples", "ROUGE-1 after", "gain, with its 95% interval"]
    results.record(options, "fine-tuning", [results.Table(header, rows)], partial=True)


if __name__ == "__main__":
    main()
