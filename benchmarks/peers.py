"""Us and the peers on one core, from raw text to final text: ROUGE, speed and entailment.

    python benchmarks/peers.py DATA [--work FOLDER] [--ours]

DATA holds the Parquet corpora cnndm/validation, cnndm/test, writers and bbc. The peers' runs are
kept in FOLDER, so a second run repeats only ours and a short timing of t5-small; delete FOLDER to
repeat all. With --ours, the page keeps its rows for the peers. Needs the extra `pretrained`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import results
import truth
from harness import SPEED, WORK, Corpus, figure, interval, mean_scores, use_one_core
from systems import Ours, Peer, Run, Work

DEFAULT, BASELINE = Ours("bottom-up", "bottom-up"), Ours("lead-3", None)
OURS = [
    BASELINE,
    DEFAULT,
    Ours("selector", "selector"),
    Ours("bottom-up, free decoding", "bottom-up", {"grounded": False}, rows=256),
]
CONDENSED_TOKENS = 192
MARGIN = "95% interval of bottom-up's ROUGE-1 less lead-3's"

Runs = dict[str, Run]


def quality_column(sample: Corpus, runs: Runs) -> dict[str, str]:
    """A cell for each system that ran on all of the sample's rows."""
    scores = {
        system: sample.rouge(run.summaries)
        for system, run in runs.items()
        if len(run.summaries) >= len(sample.texts)
    }
    cells = {system: mean_scores(own) for system, own in scores.items()}
    return cells | {MARGIN: interval((scores[DEFAULT.name] - scores[BASELINE.name])[:, 0])}


def quality_table(samples: list[tuple[str, Corpus, Runs]], timed: Runs) -> results.Table:
    columns = {
        results.sample_name(Path(name), len(sample.texts)): quality_column(sample, runs)
        for name, sample, runs in samples
    }
    speeds = {system: figure(run.rate) for system, run in timed.items() if system != BASELINE.name}
    columns[SPEED] = speeds
    rows = [
        [system, *(column.get(system, "") for column in columns.values())]
        for system in [*timed, MARGIN]
    ]
    return results.Table(["system", *columns], rows)


def side_by_side(peer: Peer, texts: list[str], rows: int) -> results.Table:
    """Ours is timed before and after the peer, so that both meet the same machine."""
    ours, theirs = DEFAULT.load(), peer.load()
    ours(texts[:8])
    theirs(texts[:1])
    before, between, after = Run.of(ours, texts), Run.of(theirs, texts[:rows]), Run.of(ours, texts)
    rate = 2 * len(texts) / (before.seconds + after.seconds)
    row = [peer.name, f"{rate / between.rate:.0f} times"]
    return results.Table(["timed back to back", f"{DEFAULT.name} is faster by"], [row])


def truth_table(work: Work, corpora: dict[str, Corpus], runs: dict[str, Runs]) -> results.Table:
    judged = set.intersection(*map(set, runs.values())) - {BASELINE.name}
    rows = []
    for system in sorted(judged):
        each = [
            truth.verdicts(work, f"{name} {system}", corpus.texts, runs[name][system])
            for name, corpus in corpora.items()
        ]
        counts = sum(each[1:], each[0])
        share = 1 - counts["not entailed"] / counts.total()
        rows.append((system, counts.total(), counts["repeated"], f"{share:.1%}"))
    articles = " and ".join(f"{len(corpus.texts)} `{name}`" for name, corpus in corpora.items())
    header = [f"{articles} articles", "sentences", "repeat the source", "entailed"]
    return results.Table(header, rows)


def read_options() -> argparse.Namespace:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--ours", action="store_true", help="run a peer only to time it")
    parser.add_argument("--t5-rows", type=int, default=160)
    parser.add_argument("--bart-rows", type=int, default=64)
    parser.add_argument("--bbc-rows", type=int, default=32, help="of the odd-numbered ones")
    parser.add_argument("--timing-rows", type=int, default=48, help="for t5-small; 0 skips it")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    use_one_core()
    work, data = Work(options.work), options.data
    validation = Corpus.read(data / "cnndm/validation")
    t5 = Peer("t5-small", "google-t5/t5-small", options.t5_rows)
    t5 = t5.tuned(work, validation.head(t5.rows // 5), min_lengths=[30, 60])
    peers, condensed = [], []
    if not options.ours:
        # BART's authors chose its least length on this same corpus.
        bart = Peer("bart-large-cnn", "facebook/bart-large-cnn", options.bart_rows)
        bart = bart.tuned(work, validation.head(bart.rows // 4), min_lengths=[56])
        settings = bart.settings | {"input_tokens": CONDENSED_TOKENS}
        peers, condensed = (
            [t5, bart],
            [replace(bart, name=f"{bart.name}, condensed", settings=settings)],
        )

    def run(name: str, corpus: Corpus, *systems: Ours | Peer) -> Runs:
        return {system.name: system.run(work, name, corpus.texts) for system in systems}

    test = Corpus.read(data / "cnndm/test")
    cased = {
        "writers": Corpus.read(data / "writers"),
        "bbc": Corpus.read(data / "bbc", slice(1, None, 2)).head(options.bbc_rows),
    }
    on_test = run("cnndm", test, *OURS, *peers, *condensed)
    on_cased = {
        "writers": run("writers", cased["writers"], *OURS, *peers),
        "bbc": run("bbc", cased["bbc"], DEFAULT, *peers),
    }
    samples = [
        ("cnndm/test", test.head(rows), on_test) for rows in (None, t5.rows, options.bart_rows)
    ]
    samples.append(("writers", cased["writers"], on_cased["writers"]))
    tables = [quality_table(samples, on_test)]
    tables += [side_by_side(t5, test.texts, options.timing_rows)] if options.timing_rows else []
    results.record(options, "peers", tables, partial=options.ours)
    results.record(options, "truth", [truth_table(work, cased, on_cased)], partial=options.ours)


if __name__ == "__main__":
    main()
