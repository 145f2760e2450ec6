import numpy as np
import pytest
from scipy import stats

from ray_summ.evaluation.distribution import Distribution


def test_the_mean_is_exact_and_nan_is_no_value():
    values = np.random.default_rng(0).uniform(-100, 100, 1000)
    distribution = Distribution.of([*values, np.nan])
    assert (len(distribution), distribution.mean) == (1000, pytest.approx(values.mean(), abs=1e-8))


def test_bins_stay_few_and_quantiles_near_for_any_values():
    values = np.geomspace(1, 2e7, 100_001)
    distribution = Distribution.of(values)
    assert len(distribution.bins) < 600
    assert distribution.quantile(0.5) == pytest.approx(np.median(values), rel=0.05)


def test_the_interval_is_that_of_a_bootstrap_over_the_rows():
    values = np.random.default_rng(0).beta(0.5, 4, 300) * 100
    expected = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    assert Distribution.of(values).interval() == pytest.approx(expected, abs=0.2)


def test_the_interval_covers_the_true_mean_95_times_in_100():
    samples = np.random.default_rng(0).binomial(10, 0.2, (400, 100)) * 10
    intervals = [Distribution.of(sample).interval() for sample in samples]
    assert 0.92 < np.mean([low <= 20 <= high for low, high in intervals]) < 0.98


def test_a_billion_rows_have_an_interval():
    distribution = Distribution.of([0, 100])
    for _ in range(29):
        distribution += distribution
    error = 1.96 * 50 / 2**15
    assert distribution.interval() == pytest.approx((50 - error, 50 + error), abs=error / 8)


@pytest.mark.parametrize(
    "differences", [[5, 7, 9], [3.2, -1.5, 8, 4.4, 0, 6.1, -2, 9.9], [0] * 8 + [0.5], [0, 0]]
)
def test_p_is_that_of_the_exact_randomisation_test(differences):
    exact = stats.permutation_test((differences,), np.mean, permutation_type="samples").pvalue
    assert Distribution.of(differences).p_value(20_000) == pytest.approx(exact, abs=0.01)
