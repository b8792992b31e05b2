"""What the grader has selected. It is a place on the photo, which outlives any numbering."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_av.result import Result


@dataclass(frozen=True)
class Selection:
    x: float
    y: float
    whole: bool = False  # the vessel there, and not only its section

    @classmethod
    def of_section(cls, result: Result, section: int) -> Self:
        return cls(*result.graph.middle(section))

    @classmethod
    def of_vessel(cls, result: Result, vessel: int) -> Self:
        """At the middle of its measured stretch, where no other vessel lies."""
        vessels = result.vasculature
        for counted in result.counted:
            if counted.vessel == vessel:
                x, y = vessels.points[counted.stations[len(counted.stations) // 2]]
                return cls(float(x), float(y), whole=True)
        return cls(*vessels[vessel].place, whole=True)

    def section(self, result: Result) -> int | None:
        graph = result.graph
        # A thin section's own centerline may lie nearer to the edge of a wide neighbor.
        exact = np.flatnonzero((graph.points[:, 0] == self.x) & (graph.points[:, 1] == self.y))
        return int(graph.section[exact[0]]) if len(exact) else graph.section_near(self.x, self.y)

    def vessel(self, result: Result) -> int | None:
        if self.whole:
            return result.vasculature.near(self.x, self.y)
        section = self.section(result)
        return None if section is None else result.vasculature.of_section(section)
