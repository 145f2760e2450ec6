"""The settings of the training-free methods, apart so that checking them imports no solver."""

from typing import Literal

from pydantic import Field

from ray_summ.settings import MethodSettings


class ScoreSettings(MethodSettings):
    position: float = Field(1.0, ge=0, le=100)
    """How much early sentences are favoured: 0 not at all, 1 up to twice the score."""


class LexRankSettings(ScoreSettings):
    threshold: float | None = Field(None, gt=0, lt=1)
    """Link sentences whose cosine is above this. Unset, every link is weighted by its cosine."""
    centrality: Literal["pagerank", "degree"] = "pagerank"
    """How a sentence's links become its score."""
    jump: float = Field(0.15, ge=0, le=1)
    """PageRank's probability of leaving the links for a random sentence."""


class MmrSettings(ScoreSettings):
    relevance: float = Field(0.7, ge=0, le=1)
    """MMR's lambda: 1 ranks by relevance alone, and less gives more weight to novelty."""


class SolverSettings(MethodSettings):
    max_nodes: int = Field(100, ge=1, le=1_000_000)
    """The solver stops after this many branch-and-bound nodes, with the best that it has found."""


class ShortlistSettings(ScoreSettings, SolverSettings):
    candidates: int = Field(15, ge=5, le=200)
    """How many of the best sentences the integer program chooses from."""


class IlpSettings(ShortlistSettings):
    objective: Literal["concepts", "pairwise"] = "concepts"
    """Cover the weightiest bigrams, or maximise relevance less the similarity of each pair."""


class ExtractCompressSettings(ShortlistSettings):
    order: Literal["joint", "extract-first", "compress-first"] = "joint"
    """Choose sentences and words in one program, or one after the other."""
    ratio: float = Field(0.8, ge=0.1, le=1)
    """The share of its sentences' words that a pipeline aims to keep."""
    min_share: float = Field(0.4, ge=0, le=1)
    """The least share of a sentence that the joint program keeps. 1 deletes no word."""
