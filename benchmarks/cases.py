"""How many short texts, each written to make a copied sentence mislead, get a sound summary.

    python benchmarks/cases.py [--cases FILE] [--show]

Each line of FILE is a model-written case. A summary is sound if it is not empty, matches no pattern
in `never` and all in `always`, and matches the second of a pair in `only_with` if it matches the
first. It has the main point if it matches `main`.
"""

import json
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import results

import ray_summ

METHODS = ["bottom-up", "lexrank", "mmr"]
load = cache(ray_summ.load)


def is_sound(case: dict[str, Any], summary: str) -> bool:
    def has(pattern: str) -> bool:
        return bool(re.search(pattern, summary))

    qualified = all(has(context) for claim, context in case["only_with"] if has(claim))
    return (
        bool(summary)
        and qualified
        and all(map(has, case["always"]))
        and not any(map(has, case["never"]))
    )


def main() -> None:
    parser = results.parser(__doc__)
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("cases.jsonl"))
    parser.add_argument("--show", action="store_true", help="print the default method's failures")
    options = parser.parse_args()
    counts: dict[str, list[list[bool]]] = defaultdict(list)
    for case in map(json.loads, options.cases.read_text().splitlines()):
        row = [True]
        for method in METHODS:
            (summary,) = load(method, max_words=case["max_words"]).summarize([case["text"]])
            row.append(sound := is_sound(case, summary.text))
            if method == METHODS[0]:
                row.append(sound and bool(re.search(case["main"], summary.text, re.IGNORECASE)))
                if options.show and not row[-1]:
                    print(
                        case["kind"],
                        "lacks its point:" if sound else "misleads:",
                        repr(summary.text),
                    )
        counts[case["kind"]].append(row)
    counts["all"] = [row for own in counts.values() for row in own]
    header = [
        "sound summaries",
        "cases",
        "`bottom-up`",
        "and with the main point",
        "`lexrank`",
        "`mmr`",
    ]
    rows = [[kind, *map(sum, zip(*own, strict=True))] for kind, own in counts.items()]
    results.record(options, "cases", [results.Table(header, rows)])


if __name__ == "__main__":
    main()
