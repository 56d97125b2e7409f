import numpy as np
import pytest
from scipy.stats import binomtest

from summarizer.evaluation import statistics


def test_a_rate_has_its_count_and_wilson_interval():
    figure = statistics.rate([1] * 8 + [0] * 2)
    assert (figure.count, figure.threads, figure.value) == (8, 10, 0.8)
    assert (figure.low, figure.high) == pytest.approx((0.490, 0.943), abs=0.001)


def test_the_bootstrap_is_repeatable_and_near_the_normal_interval():
    values = [0.0, 1.0] * 50
    figure = statistics.mean(values)
    assert figure == statistics.mean(values)
    assert (figure.low, figure.high) == pytest.approx((0.402, 0.598), abs=0.015)


def test_one_thread_gives_no_interval():
    assert statistics.median([7]).low is None


def test_calibration_error_weighs_bins_by_size_and_does_not_let_them_cancel():
    pairs = [(1.0, 1), (0.9, 0), (0.95, 1), (0.2, 1)]
    assert statistics.calibration_error(pairs).value == pytest.approx((0.85 + 0.8) / 4)
    bins = [(b.confidence, b.right.count, b.right.threads) for b in statistics.reliability(pairs)]
    assert bins == [(0.2, 1, 1), (0.95, 2, 3)]


@pytest.mark.parametrize(("worse", "better"), [(2, 0), (5, 0), (9, 2), (0, 6), (20, 10)])
def test_one_yes_or_no_measure_gives_the_sign_test(worse, better):
    losses = np.array([[1.0]] * worse + [[-1.0]] * better + [[0.0]] * 30)
    expected = binomtest(worse, worse + better, alternative="greater").pvalue
    assert statistics.paired_p_values(losses) == [pytest.approx(expected, rel=0.05)]


def test_measures_that_move_together_cost_no_power_and_separate_ones_do():
    assert statistics.paired_p_values(np.ones((5, 12))) == [1 / 32] * 12
    separate = np.repeat(np.eye(2), 5, axis=0)
    assert statistics.paired_p_values(separate) == [pytest.approx(1 - (31 / 32) ** 2)] * 2


def test_noise_on_many_measures_seldom_raises_an_alarm():
    random = np.random.default_rng(1)
    noise = random.choice([-1.0, 0.0, 1.0], size=(400, 11, 12), p=[0.3, 0.4, 0.3])
    assert np.mean([min(statistics.paired_p_values(run)) < 0.05 for run in noise]) <= 0.06


def test_the_auroc_counts_a_tie_as_half_and_needs_both_kinds_of_fix():
    figure = statistics.auroc([(0.9, 1), (0.6, 1), (0.6, 0), (0.2, 0)])
    assert figure.low <= figure.value == 3.5 / 4 <= figure.high <= 1
    assert statistics.auroc([(0.9, 1), (0.2, 1)]) is None


def test_kappa_gives_no_credit_for_always_naming_the_commonest_value():
    assert statistics.kappa([("a", "a")] * 9 + [("b", "a")]).value == 0
    few = statistics.kappa([("a", "a"), ("b", "b")])
    assert few.low < 0 and few.value == 1
    assert statistics.kappa([("a", "a")] * 3) is None
