"""report.html: one file, with no script, that loads nothing."""

from collections.abc import Callable
from datetime import datetime
from itertools import islice

from ray_summ.evaluation import charts, formatting
from ray_summ.evaluation.report import Report
from ray_summ.evaluation.stats import RowStats
from ray_summ.summary import Explanation

_EXPLAINED = 2


def render_page(
    report: Report, stats: RowStats, explain: Callable[[str], Explanation | None] | None = None
) -> str:
    """The page for a report and the stats that it was built from.

    `explain`, a neural summarizer's method of that name, is called on three texts at most.
    """
    import jinja2  # Here, because `import ray_summ` and every worker can do without it.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ray_summ.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        metric=formatting.metric_name,
        figure=formatting.figure,
        duration=formatting.duration,
        p_value=formatting.p_value,
        counts=formatting.counts,
        plural=formatting.plural,
        moment=lambda time: f"{datetime.fromisoformat(time):%d %b %Y, %H:%M %Z}".lstrip("0"),
    )
    insights = (
        (example, charts.insight(example.source[0][0], explanation))
        for example in stats.examples.get("explained", ())
        if explain and (explanation := explain(example.source[0][0]))
    )
    return environment.get_template("report.html").render(
        report,
        measures=stats.measures,
        examples=stats.examples,
        insights=list(islice(insights, _EXPLAINED)),
        charts=charts,
        significance=formatting.SIGNIFICANCE,
    )
