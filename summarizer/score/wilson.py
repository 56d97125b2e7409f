"""How far a share that was measured on few threads can be trusted."""

import math
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)

Interval = tuple[float, float]


def interval(count: float, total: float) -> Interval:
    """Wilson's 95% interval for a share, which stays honest at 0%, at 100% and for few threads.

    SciPy's takes a millisecond, and a large forum needs tens of thousands."""
    square = Z_95**2
    centre = (count + square / 2) / (total + square)
    reach = Z_95 * math.sqrt(count * (total - count) / total + square / 4) / (total + square)
    return round(max(0.0, centre - reach), 4), round(min(1.0, centre + reach), 4)
