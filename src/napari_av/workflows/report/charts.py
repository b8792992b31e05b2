"""The geometry of the report's charts, in the units of their SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

from napari_av.workflows.report.statistics import Interval

WIDTH, HEIGHT = 300, 160  # within the axes
_TICKS = 6
_BARS_A_TICK = 2, 5  # for few values, and for many
_MANY = 100
_CROWD = 500  # points, above which they are drawn smaller


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: NDArray[np.floating]
    decimals: int

    @classmethod
    def around(cls, label: str, values: NDArray, *, least_step: float = 0.0) -> "Axis":
        """Round ticks that enclose the values."""
        low, high = float(values.min()), float(values.max())
        span = max(high - low, 0.02 * abs(high), 0.01)
        rough = max(span / _TICKS, least_step)
        power = 10.0 ** floor(log10(rough))
        step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= rough)
        first = floor(low / step)
        last = max(ceil(high / step), first + 1)
        return cls(label, step * np.arange(first, last + 1), max(0, -floor(log10(step))))

    def share(self, values: NDArray | float) -> NDArray[np.float64]:
        return (values - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    @property
    def marks(self) -> list[tuple[float, str]]:
        """Each tick's share of the axis, and its text."""
        texts = (f"{tick:.{self.decimals}f}".replace("-", "\N{MINUS SIGN}") for tick in self.ticks)
        return list(zip(self.share(self.ticks).round(4).tolist(), texts, strict=True))


@dataclass(frozen=True)
class Chart:
    """The shapes are SVG path data."""

    title: str
    caption: str
    x: Axis
    y: Axis
    bars: str = ""
    dots: str = ""
    is_crowded: bool = False
    line: str = ""
    limits: str = ""


def quartiles(values: Sequence[float]) -> str:
    low, median, high = np.percentile(values, (25, 50, 75))
    decimals = 3 if high < 2 else 1
    return f"{median:.{decimals}f} ({low:.{decimals}f}\N{EN DASH}{high:.{decimals}f})"


def histogram(title: str, label: str, values: Sequence[float]) -> Chart:
    x = Axis.around(label, np.array(values))
    bins = (len(x.ticks) - 1) * _BARS_A_TICK[len(values) > _MANY]
    counts, _ = np.histogram(np.clip(x.share(np.array(values)), 0, 1), bins, (0, 1))
    y = Axis.around("Photos", np.array([0, counts.max()]), least_step=1)
    width = WIDTH / bins
    bars = "".join(
        f"M{width * index + 0.5:.1f} {HEIGHT}V{top:.1f}h{width - 1:.1f}V{HEIGHT}z"
        for index, top in enumerate(_down(y, counts))
    )
    caption = f"n = {len(values):,}; median (quartiles) {quartiles(values)}"
    return Chart(title, caption, x, y, bars=bars)


def against_quality(label: str, qualities: NDArray, ratios: NDArray) -> Chart:
    """With the least-squares line, which is level if poor photos do not bias the ratio."""
    x, y = Axis.around("Quality", np.array([0, 1])), Axis.around(label, ratios)
    caption, line = f"n = {len(ratios):,}", ""
    if len(ratios) > 2 and np.ptp(qualities) > 0.01 and np.ptp(ratios) > 0:
        caption += f"; r = {np.corrcoef(qualities, ratios)[0, 1]:.2f}"
        ends = np.array([qualities.min(), qualities.max()])
        fitted = np.polyval(np.polyfit(qualities, ratios, 1), ends)
        (left, right), (start, stop) = WIDTH * x.share(ends), _down(y, fitted)
        line = f"M{left:.1f} {start:.1f}L{right:.1f} {stop:.1f}"
    dots = _dots(x, y, qualities, ratios)
    title = f"{label} against quality"
    return Chart(title, caption, x, y, dots=dots, is_crowded=len(ratios) > _CROWD, line=line)


def bland_altman(label: str, direction: str, pairs: NDArray, difference: Interval) -> Chart:
    means, differences = pairs.mean(axis=1), pairs[:, 1] - pairs[:, 0]
    x = Axis.around(f"{label}, mean of the two", means)
    reach = max(np.abs(differences).max(), -difference.low, difference.high, means.mean() / 100)
    y = Axis.around(direction, np.array([-reach, reach]))
    levels = _down(y, np.array([difference.value, difference.low, difference.high]))
    mean, *limits = (f"M0 {level:.1f}H{WIDTH}" for level in levels)
    return Chart(
        f"{label}, Bland\N{EN DASH}Altman",
        "The mean difference, and the 95% limits of agreement",
        x,
        y,
        dots=_dots(x, y, means, differences),
        is_crowded=len(pairs) > _CROWD,
        line=mean,
        limits="".join(limits),
    )


def _down(axis: Axis, values: NDArray) -> NDArray[np.float64]:
    return HEIGHT * (1 - axis.share(values))


def _dots(x: Axis, y: Axis, across: NDArray, up: NDArray) -> str:
    """One path of round line caps, which stays quick where 10,000 circles would not."""
    columns = (WIDTH * x.share(across)).round().astype(int).tolist()
    rows = _down(y, up).round().astype(int).tolist()
    return "".join(
        f"M{column} {row}h0" for column, row in dict.fromkeys(zip(columns, rows, strict=True))
    )
