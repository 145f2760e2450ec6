import numpy as np
import pytest

from ray_summ.evaluation.charts import histogram, insight
from ray_summ.evaluation.distribution import Distribution
from ray_summ.summary import Explanation


@pytest.mark.parametrize(("low", "high"), [(0, 3), (0, 110), (-60, 40), (-9, -2), (500, 2e6)])
def test_each_bar_holds_the_values_between_its_edges(low, high):
    values = np.random.default_rng(0).uniform(low, high, 500)
    chart = histogram(Distribution.of(values))
    edges = [bar.low for bar in chart.bars] + [np.inf]
    assert [bar.percent for bar in chart.bars] == pytest.approx(np.histogram(values, edges)[0] / 5)
    assert len(chart.bars) <= 32 and 2 <= len(chart.ticks) <= 7


def test_an_outlier_does_not_stretch_the_axis():
    chart = histogram(Distribution.of([50] * 500 + [1e6]))
    assert chart.open_ended and chart.bars[-1].high == 50


def test_a_large_heat_map_keeps_the_sources_that_drew_attention():
    text = " ".join(f"{number:03}" for number in range(1000))
    words = [(at, at + 3) for at in range(0, len(text), 4)]
    attention = np.eye(1000)[999:0:-10]
    seen = insight(text, Explanation(words, np.ones(1000), words, ["step"] * 100, attention))
    assert [source for source, _ in seen.sources] == [str(n) for n in range(409, 1000, 10)]
    assert seen.sources[-1][1] == [1] + [0] * 59
    assert text.startswith("".join(word for word, _ in seen.words[:-1]))


def test_a_shade_does_not_overhang_its_word():
    words = [(0, 1), (2, 3), (4, 5)]
    seen = insight("a b c", Explanation(words, [0.1, 0.9, 0.2], words, [], []))
    assert seen.words == [("a ", 1), ("b", 9), (" c", 2)]
