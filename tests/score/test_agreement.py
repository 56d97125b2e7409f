import random

import pytest

from summarizer.score.agreement import agreement_of


def rated(chance, threads, shares, error, raters="ab"):
    """Each rater gives the true category, but for a share `error` of guesses."""

    def draw():
        return chance.choices("wxyz", shares)[0]

    truths = [draw() for _ in range(threads)]
    return [{r: draw() if chance.random() < error else truth for r in raters} for truth in truths]


def test_two_raters_get_cohens_kappa():
    # They agree on 0.7 of the threads, and would on 0.5 * 0.6 + 0.5 * 0.4 by chance.
    given = ["xx"] * 20 + ["xy"] * 5 + ["yx"] * 10 + ["yy"] * 15
    threads = [dict(zip("ab", pair, strict=True)) for pair in given]
    result = agreement_of([*threads, {"a": "w"}, {}])
    assert (result.kappa, result.threads) == (0.4, 50)


def test_three_raters_get_congers_kappa():
    # The pairs agree on 3/4, 3/4 and 1/2 of the threads, and would on 1/2, 1/2 and 3/8 by chance.
    threads = [dict(zip("abc", given, strict=True)) for given in ("xxx", "xxy", "yxy", "yyy")]
    assert agreement_of(threads).kappa == round((2 / 3 - 11 / 24) / (1 - 11 / 24), 4)


def test_a_few_threads_that_all_agree_leave_a_wide_interval():
    result = agreement_of([{"a": given, "b": given} for given in "xxyyxy"])
    assert (result.kappa, result.kappa_interval) == (1, (pytest.approx(0.22, abs=0.01), 1))


def test_one_category_has_an_agreement_and_no_kappa():
    result = agreement_of([{"a": "x", "b": "x"}] * 3)
    assert (result.agreement, result.kappa) == (1, None)


@pytest.mark.parametrize("shares", [[1, 1, 1, 1], [16, 2, 1, 1]], ids=["even", "skewed"])
@pytest.mark.parametrize("error", [0.05, 0.3])
def test_the_interval_covers_the_true_kappa(shares, error):
    chance, truth = random.Random(1), (1 - error) ** 2
    intervals = [agreement_of(rated(chance, 40, shares, error)).kappa_interval for _ in range(300)]
    assert sum(low <= truth <= high for low, high in intervals) >= 0.93 * len(intervals)
