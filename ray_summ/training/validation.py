"""Scores a model on the validation rows, and words the result."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from ray_summ.evaluation import MAIN_METRICS, lead3
from ray_summ.summarizer import Summarizer
from ray_summ.training.distributed import Ranks
from ray_summ.training.examples import Example
from ray_summ.training.objectives.base import Objective, Scores


def summaries_of(
    objective: Objective, summarizer: Summarizer, rows: Sequence[Example], ranks: Ranks
) -> list[str]:
    """Each worker writes a share of them, and gets them all."""
    own = objective.summaries(summarizer, rows[ranks.rank :: ranks.count])
    summaries = [""] * len(rows)
    for rank, share in enumerate(ranks.gather(own)):
        summaries[rank :: ranks.count] = share
    return summaries


def score_lead3(objective: Objective, rows: Sequence[Example]) -> Scores:
    return objective.score(lead3([row.text for row in rows]), rows)


def total(scores: Scores) -> float:
    """What models are ranked by."""
    return sum(scores.values())


def digest(rows: Sequence[Example]) -> str:
    """Scores can be compared only if this is equal for their rows."""
    plain = sorted((row.text, row.references) for row in rows)
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()[:16]


def improves(scores: Scores, kept: dict[str, Any] | None, start: Scores) -> bool:
    """Whether a trained model takes the folder. A tie is enough only against the starting model."""
    if start and total(scores) < total(start):
        return False
    if kept is None:
        return True
    gain = total(scores) - total(kept["rouge"])
    return gain > 0 or (gain == 0 and not kept["documents"])


def start_replaces(kept: dict[str, Any], start: dict[str, Any]) -> bool:
    """Whether the starting model takes the folder from a model that was never compared with it.

    Version 0.3 kept such models. It must lose on the rows that it was chosen on, and the only
    trace of those in its record is the score of lead-3.
    """
    chosen_on = kept.get("rows", start["rows"]), kept["lead3"]
    comparable = "start" not in kept and chosen_on == (start["rows"], start["lead3"])
    return comparable and total(start["rouge"]) > total(kept["rouge"])


def figures(scores: Scores) -> str:
    return " / ".join(f"{score:.1f}" for score in scores.values())


def labelled(scores: Scores) -> str:
    names = "ROUGE-1/2/Lsum" if tuple(scores) == tuple(MAIN_METRICS) else "/".join(scores)
    return f"{names} {figures(scores)}"


def beside_baselines(record: dict[str, Any]) -> str:
    baselines = {"lead-3": record["lead3"], "starting model": record.get("start")}
    beside = ", ".join(f"{name} {figures(scores)}" for name, scores in baselines.items() if scores)
    return f"{labelled(record['rouge'])} ({beside})"


def verdict(kept: dict[str, Any], history: Sequence[dict[str, Any]], start: Scores) -> str:
    """Of a fine-tuning run, whose folder holds the model with the record `kept`."""
    if kept["documents"]:
        return (
            f"Kept the model after {kept['documents']:,} documents: "
            f"{labelled(kept['rouge'])}, against the starting model's {figures(start)}."
        )
    if not history:
        return f"Kept the starting model: {labelled(start)}."
    best = max((record["rouge"] for record in history), key=total)
    return (
        f"Kept the starting model: training reached only {labelled(best)}, against "
        f"its {figures(start)}. Try a lower learning_rate or more examples, in a new folder."
    )
