"""--max-loss and --max-failed: bad input must not replace a good result, or exit with status 0."""

from collections import Counter

from ray_summ.errors import TooManyFailed, TooMuchLoss, UserError
from ray_summ.evaluation import Report, RowStats
from ray_summ.evaluation.formatting import counts, plural
from ray_summ.pipeline.summarize.changes import Changes
from ray_summ.pipeline.summarize.preflight import Preflight
from ray_summ.storage.concurrency import concurrently
from ray_summ.storage.output.manifest import PublishedFile
from ray_summ.storage.output.row_files import Sources, read_rows

FEW_ROWS = 2
"""Always tolerated: a row or two can be a large share of a small output."""

_ADVICE = (
    "The output is unchanged, and the finished work is kept. Mend the input and run again or, "
    "if this is meant, run again with --max-loss 1."
)


def exceeds(rows: int, total: int, share: float) -> bool:
    """Whether `rows` of `total` are more than that share allows."""
    if rows <= FEW_ROWS and rows < total and share:
        return False
    return rows > 0 and rows / total > share


def check_loss(preflight: Preflight, stats: RowStats, changes: Changes) -> None:
    limit = preflight.job.max_loss
    good = {"good row": (good_rows(preflight), stats.total - stats.failed)}
    if preflight.spec.grouped:  # Each group can lose most of its members and still have a summary.
        had = sum(file.good_members for file in preflight.contents.last)
        good["good member"] = had, stats.members - stats.failed_members
    for noun, (had, left) in good.items():
        if not exceeds(had - left, had, limit):
            continue
        if not left:
            raise UserError(f"Every row failed ({'; '.join(stats.failures)}). {_ADVICE}")
        raise TooMuchLoss(
            f"This run would leave {plural(left, noun)} where the last one has {had:,}. "
            f"That is a loss of {1 - left / had:.1%}, and --max-loss is {limit:g}. Its rows: "
            f"{counts(changes._asdict())}, {stats.failed:,} failed{_main_cause(stats)}. {_ADVICE}"
        )
    if limit < 1 and preflight.empty_files:
        _check_emptied(preflight, changes, max(had - left for had, left in good.values()))


def check_failures(report: Report, limit: float) -> None:
    for noun, rows in (("row", report["rows"]), ("member", report["members"])):
        if rows and exceeds(rows["failed"], rows["total"], limit):
            raise TooManyFailed(
                f"{rows['failed']:,} of {plural(rows['total'], noun)} got no summary, and "
                f"--max-failed is {limit:g}. The result is published all the same. To accept such "
                "a result with status 0, give --max-failed 1."
            )


def good_rows(preflight: Preflight) -> int:
    """How many rows of the last result have no error."""
    return sum(file.rows - (file.failed or 0) for file in preflight.contents.last)


def _main_cause(stats: RowStats) -> str:
    causes = stats.failures
    return f" ({max(causes, key=lambda cause: causes[cause].rows)})" if causes else ""


def _check_emptied(preflight: Preflight, changes: Changes, loss: int) -> None:
    """A write that fails often leaves a file of 0 bytes, which reads as one with no rows."""
    if max(changes.removed, loss) <= FEW_ROWS:
        return

    def sources_of(file: PublishedFile) -> Sources | None:
        damaged = file.name in preflight.contents.damaged
        return None if damaged else read_rows(preflight.store, file.name)[1].sources

    rows = Counter(dict.fromkeys(sorted(preflight.empty_files), 0))
    unrecorded = False
    for sources in concurrently(sources_of, preflight.contents.last):
        unrecorded |= sources is None
        for name, count in sources or ():
            if name in rows:
                rows[name] += count
    [(name, count)] = rows.most_common(1)
    if count > FEW_ROWS or (unrecorded and loss > FEW_ROWS):
        came = f"{count:,} published rows came" if count else "published rows may have come"
        raise TooMuchLoss(
            f"{preflight.files[0].store.uri_of(name)} has 0 bytes, as a failed write leaves a "
            f"file, and {came} from it. {_ADVICE}"
        )
