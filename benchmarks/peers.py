"""Us and the peers on one core, from raw text to final text: ROUGE, speed and entailment.

    python benchmarks/peers.py DATA [--work FOLDER] [--plot FILE]

DATA holds the Parquet corpora cnndm/validation, cnndm/test, writers and bbc. The peers' runs are
kept in FOLDER, so a second run repeats only ours and a short timing of t5-small; delete FOLDER to
repeat all. The plot goes there too, or with --record beside the page. Needs the extras pretrained
and peers.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import matplotlib.figure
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
PLOT = "speed-and-rouge.svg"
_LABEL_PLACES = {
    "selector": ((0, -14), "center"),
    "t5-small": ((0, -14), "center"),
    "bart-large-cnn, condensed": ((7, -6), "left"),
}

Runs = dict[str, Run]


def tuned_peers(work: Work, data: Path, t5_rows: int, bart_rows: int) -> tuple[Peer, Peer]:
    validation = Corpus.read(data / "cnndm/validation")
    t5 = Peer("t5-small", "google-t5/t5-small", t5_rows)
    bart = Peer("bart-large-cnn", "facebook/bart-large-cnn", bart_rows)
    # BART's authors chose its least length on this same corpus.
    return (
        t5.tuned(work, validation.head(t5_rows // 5), min_lengths=[30, 60]),
        bart.tuned(work, validation.head(bart_rows // 4), min_lengths=[56]),
    )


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


def plot(corpus: Corpus, runs: Runs, path: Path) -> None:
    sample = corpus.head(min(len(run.summaries) for run in runs.values()))
    axes = matplotlib.figure.Figure(figsize=(7, 4), layout="constrained").add_subplot()
    for system, run in runs.items():
        score = sample.rouge(run.summaries)[:, 0].mean()
        if system == BASELINE.name:
            axes.axhline(score, color="grey", linestyle=":")
            axes.text(
                0.99, score, system, ha="right", va="bottom", transform=axes.get_yaxis_transform()
            )
            continue
        ours = any(system == each.name for each in OURS)
        axes.scatter(run.rate, score, color="tab:blue" if ours else "tab:orange")
        shift, side = _LABEL_PLACES.get(system, ((0, 7), "center"))
        axes.annotate(system, (run.rate, score), shift, textcoords="offset points", ha=side)
    axes.set(xscale="log", xlabel="documents/s on one core, raw text to final text")
    axes.set_ylabel(f"ROUGE-1, {len(sample.texts)} CNN/Daily Mail test rows")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        axes.figure.savefig(path, metadata={"Date": None})


def read_options() -> argparse.Namespace:
    parser = results.parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=WORK)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--t5-rows", type=int, default=160)
    parser.add_argument("--bart-rows", type=int, default=64)
    parser.add_argument("--bbc-rows", type=int, default=32, help="of the odd-numbered ones")
    parser.add_argument("--timing-rows", type=int, default=48, help="for t5-small; 0 skips it")
    return parser.parse_args()


def main() -> None:
    options = read_options()
    use_one_core()
    work, data = Work(options.work), options.data
    t5, bart = tuned_peers(work, data, options.t5_rows, options.bart_rows)
    settings = bart.settings | {"input_tokens": CONDENSED_TOKENS}
    condensed = replace(bart, name=f"{bart.name}, condensed", settings=settings)
    print(*(f"{peer.name}: {peer.settings}" for peer in (t5, bart, condensed)), sep="\n")

    def run(name: str, corpus: Corpus, *systems: Ours | Peer) -> Runs:
        return {system.name: system.run(work, name, corpus.texts) for system in systems}

    test = Corpus.read(data / "cnndm/test")
    cased = {
        "writers": Corpus.read(data / "writers"),
        "bbc": Corpus.read(data / "bbc", slice(1, None, 2)).head(options.bbc_rows),
    }
    on_test = run("cnndm", test, *OURS, t5, bart, condensed)
    on_cased = {
        "writers": run("writers", cased["writers"], *OURS, t5, bart),
        "bbc": run("bbc", cased["bbc"], DEFAULT, t5, bart),
    }
    samples = [("cnndm/test", test.head(rows), on_test) for rows in (None, t5.rows, bart.rows)]
    samples.append(("writers", cased["writers"], on_cased["writers"]))
    tables = [quality_table(samples, on_test)]
    tables += [side_by_side(t5, test.texts, options.timing_rows)] if options.timing_rows else []
    results.record(options, "peers", tables)
    folder = options.page.parent if options.record else options.work
    plot(test, on_test, options.plot or folder / PLOT)
    results.record(options, "truth", [truth_table(work, cased, on_cased)])


if __name__ == "__main__":
    main()
