"""What a network is trained to do: one objective to a file, and the names that a config uses."""

from ray_summ.errors import UserError
from ray_summ.system.user_code import import_class, is_class_path
from ray_summ.training.objectives.base import Objective

__all__ = ["OBJECTIVES", "Objective", "find_objective"]

OBJECTIVES = {
    "references": f"{__name__}.references:References",
    "gap-sentences": f"{__name__}.gap_sentences:GapSentences",
    "ranking": f"{__name__}.ranking:Ranking",
}


def find_objective(name: str) -> type[Objective]:
    if not is_class_path(path := OBJECTIVES.get(name, name)):
        raise UserError(
            f"There is no objective {name!r}. The objectives are: {', '.join(OBJECTIVES)}; or your "
            "own, as package.module:Class."
        )
    return import_class(path, Objective)
