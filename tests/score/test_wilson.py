import pytest
from scipy.stats import binomtest

from summarizer.score.wilson import interval


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (0, 20), (7, 20), (999, 1000)])
def test_the_interval_is_the_one_that_scipy_gives(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert interval(count, total) == pytest.approx(tuple(expected), abs=5e-5)
