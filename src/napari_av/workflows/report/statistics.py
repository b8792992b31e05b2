"""How well two measurements of the same things agree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

_LIMITS = 1.96  # standard deviations, which hold 95%
_UPPER = 0.975
_TINY = 1e-12


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Agreement:
    count: int
    icc: Interval | None  # with its 95% confidence interval
    difference: Interval  # second minus first: the mean, and Bland and Altman's limits
    cv: float  # within a pair, in percent


def agreement(pairs: NDArray[np.float64]) -> Agreement:
    """Of positive values, as (pair, 2)."""
    first, second = pairs.T
    differences = second - first
    bias, reach = float(differences.mean()), _LIMITS * float(differences.std(ddof=1))
    cv = 100 * float(np.sqrt(np.mean(np.log(second / first) ** 2) / 2))
    return Agreement(len(pairs), icc(pairs), Interval(bias, bias - reach, bias + reach), cv)


def icc(ratings: NDArray[np.float64]) -> Interval | None:
    """McGraw and Wong's ICC(A,1) of (subject, rater), or None if the subjects do not differ."""
    n, k = ratings.shape
    centered = ratings - ratings.mean()
    by_subject, by_rater = centered.mean(axis=1), centered.mean(axis=0)
    subjects = k * np.sum(by_subject**2) / (n - 1)
    raters = n * np.sum(by_rater**2) / (k - 1)
    error = np.sum((centered - by_subject[:, None] - by_rater) ** 2) / ((n - 1) * (k - 1))
    if subjects < _TINY:
        return None
    if raters + error < _TINY * subjects:
        return Interval(1, 1, 1)
    value = (subjects - error) / (subjects + (k - 1) * error + k * (raters - error) / n)

    # Satterthwaite's degrees of freedom, for a mix of the two mean squares.
    weight = k * value / (n * (1 - value))
    of_raters, of_error = weight * raters, (1 + weight * (n - 1)) * error
    spread = of_raters**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1))
    freedom = max((of_raters + of_error) ** 2 / spread, 1)
    below, above = fdtri(n - 1, freedom, _UPPER), fdtri(freedom, n - 1, _UPPER)
    noise = k * raters + (k * n - k - n) * error
    low = n * (subjects - below * error) / (below * noise + n * subjects)
    high = n * (above * subjects - error) / (noise + n * above * subjects)
    return Interval(float(value), float(low), float(high))
