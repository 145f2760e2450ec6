"""What a command prints when it ends."""

from collections.abc import Iterator, Mapping

from ray_summ.evaluation import MAIN_METRICS, Report
from ray_summ.evaluation.formatting import counts, duration, figure, plural, printable

_CAUSES = 3
_FILES = 20


def describe_run(report: Report, output: str, folder: str) -> str:
    lines = [*_rows(report), *_scores(report), *_speed(report["throughput"])]
    lines += [("Output", f"{output}/{folder}/"), ("Report", f"{output}/report.html")]
    return "\n".join(f"{label:8}{text}" for label, text in lines)


def list_failures(causes: Mapping[str, str], total: int | None = None) -> str:
    """Each cause names its file."""
    total = total or len(causes)
    lines = [f"  {printable(causes[uri], keep='')}" for uri in sorted(causes)[:_FILES]]
    if total > len(lines):
        lines.append(f"  and {total - len(lines):,} more")
    return "\n".join([f"{plural(total, 'input file')} could not be read:", *lines])


def _rows(report: Report) -> Iterator[tuple[str, str]]:
    rows = report["rows"]
    kinds = {kind: rows[kind] for kind in ("computed", "reused", "failed")}
    yield "Rows", f"{rows['total']:,}: {counts(kinds)}"
    yield "Changes", counts(report["row_changes"])
    if repaired := report["repaired_files"]:
        yield "Repair", f"replaced {plural(repaired, 'damaged or missing file')} of the last result"
    for failure in report["failures"][:_CAUSES]:
        yield "Failed", f"{failure['rows']:,}: {failure['cause']}"


def _scores(report: Report) -> Iterator[tuple[str, str]]:
    ours, lead = (
        " / ".join(f"{scores[metric]['f']:.1f}" for metric in MAIN_METRICS if scores)
        for scores in (report["rouge"], report["lead3"])
    )
    if ours:
        beside = f"; lead-3 scores {lead}" if lead else ""
        yield "ROUGE", f"{ours} (1 / 2 / Lsum){beside}"


def _speed(speed: Report) -> Iterator[tuple[str, str]]:
    on_ray = speed["engine"] == "ray"
    where = f"on {plural(speed['workers'], 'Ray actor')}" if on_ray else "in this process"
    rate = speed["rows_per_core_second"]
    steady = f"; {figure(rate)} documents/s/core once started" if rate else ""
    yield "Time", f"{duration(speed['seconds'])} {where}{steady}"
