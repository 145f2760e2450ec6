"""What the methods that solve an integer program share."""

from pydantic import Field

from ray_summ.methods.classical.sentence_ranker import ScoreSettings
from ray_summ.settings import MethodSettings


class SolverSettings(MethodSettings):
    max_nodes: int = Field(100, ge=1, le=1_000_000)
    """The solver stops after this many branch-and-bound nodes, with the best that it has found."""


class ShortlistSettings(ScoreSettings, SolverSettings):
    candidates: int = Field(15, ge=5, le=200)
    """How many of the best sentences the integer program chooses from."""
