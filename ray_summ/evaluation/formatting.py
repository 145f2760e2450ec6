"""Numbers, durations and plurals as text, for the console and the report.

Each is a few lines in a format that the tests pin, so humanize and inflect would save nothing.
"""

import re
from collections.abc import Mapping

SIGNIFICANCE = 0.05

# Control characters, changes of direction, and the bytes of a file's name that are not UTF-8.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def metric_name(metric: str) -> str:
    return metric.replace("rouge", "ROUGE-")


def figure(value: float) -> str:
    """Whole numbers from 100 up, and three significant digits below."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} s" if seconds >= 0.1 else "<0.1 s"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def counts(rows: Mapping[str, int]) -> str:
    """As in "3 added, 0 removed"."""
    return ", ".join(f"{count:,} {kind}" for kind, count in rows.items())


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def printable(text: str, keep: str = "\n") -> str:
    """With escapes, as Python writes them, for all that a terminal would obey instead of show."""
    return _CONTROL.sub(lambda c: c[0] if c[0] in keep else ascii(c[0])[1:-1], text)
