"""ROUGE, intervals, the report and the comparison of methods. Uses no Ray, torch or storage."""

from ray_summ.evaluation.baseline import lead3
from ray_summ.evaluation.scoring import METRICS, Score, rouge, rouge_array

__all__ = ["METRICS", "Score", "lead3", "rouge", "rouge_array"]
