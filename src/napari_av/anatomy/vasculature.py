"""An artery tree and a vein tree, as vessels with centerlines and walls."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.anatomy.corrections import Use
from napari_av.anatomy.trees import ROOT, Trees
from napari_av.base.runs import path_positions, run_ends, run_index

GAP = -1  # the section of a station that only carries its vessel across a junction or a break
_CLICK_REACH = 0.008  # of the field, beyond a vessel's edge


@dataclass(frozen=True)
class Choices:
    """What a grader has said of vessels, by their index."""

    uses: dict[int, Use] = field(default_factory=dict)
    stretches: dict[int, slice] = field(default_factory=dict)  # of stations
    moved_walls: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False)
class Vasculature:
    """Vessels, parents first. Each is a run of stations from the disc outward.

    A vessel ends where it forks into branches of like size. It runs on past twigs, which are
    vessels of their own, and through crossings. Lengths are in the photo's pixels.
    """

    diameter: float  # of the field of view
    trees: Trees  # how the graph's sections hang together
    section_vessel: NDArray[np.intp]  # per section of the graph, or ROOT if it is in no vessel

    # Per vessel
    starts: NDArray[np.int64]  # vessel v has the stations starts[v]:starts[v + 1]
    labels: NDArray[np.uint8]
    parents: NDArray[np.intp]  # or ROOT
    forks: NDArray[np.intp]  # the parent's station at which it leaves

    # Per station
    section: NDArray[np.intp]
    points: NDArray[np.float64]  # (x, y)
    normals: NDArray[np.float64]
    curvature: NDArray[np.float64]  # signed, per pixel
    outline: NDArray[np.float32]  # the mask's rough width
    left: NDArray[np.float32]  # to the wall against the normal; NaN where it is not measured
    right: NDArray[np.float32]
    errors: NDArray[np.float32]  # standard deviation of the caliber
    confidence: NDArray[np.float32]  # that the class is right
    suspect: NDArray[np.bool_]  # anatomy rules out what was found here

    choices: Choices = field(default_factory=Choices)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> "Vessel":
        return Vessel(self, range(len(self))[index])

    def __iter__(self) -> Iterator["Vessel"]:
        return (Vessel(self, index) for index in range(len(self)))

    @cached_property
    def vessel(self) -> NDArray[np.intp]:
        """The vessel of each station."""
        return run_index(self.starts)

    @cached_property
    def numbers(self) -> NDArray[np.intp]:
        """What the tables call each vessel: the id of its first section."""
        return self.section[self.starts[:-1]] + 1

    @cached_property
    def calibers(self) -> NDArray[np.float32]:
        return self.left + self.right

    @cached_property
    def left_wall(self) -> NDArray[np.float64]:
        return self.points - self.left[:, None] * self.normals

    @cached_property
    def right_wall(self) -> NDArray[np.float64]:
        return self.points + self.right[:, None] * self.normals

    @cached_property
    def position(self) -> NDArray[np.float64]:
        """Each station's distance along its vessel."""
        position = path_positions(self.points, self.starts)
        return position - position[self.starts[self.vessel]]

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return self.position[run_ends(self.starts)[:, 1]]

    @cached_property
    def steps(self) -> NDArray[np.float64]:
        """The length of centerline that each station stands for."""
        return (self.lengths / np.maximum(np.diff(self.starts) - 1, 1))[self.vessel]

    @cached_property
    def roots(self) -> NDArray[np.intp]:
        """The first vessel of each vessel's tree."""
        roots = list(range(len(self)))
        for vessel, parent in enumerate(self.parents.tolist()):
            if parent != ROOT:
                roots[vessel] = roots[parent]
        return np.array(roots, np.intp)

    @cached_property
    def station_tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False, compact_nodes=False)

    @cached_property
    def crossing_stations(self) -> NDArray[np.intp]:
        """Pairs of an artery's and a vein's station, after each of which the two cross."""
        tips = run_ends(self.starts)[:, 1]
        ahead = np.diff(self.points, axis=0, append=self.points[-1:])
        ahead[tips] = 0
        reach = 2 * float(np.median(self.steps)) if len(self) else 0
        pairs = self.station_tree.query_pairs(reach, output_type="ndarray")
        pairs = pairs[np.diff(self.labels[self.vessel[pairs]].astype(int))[:, 0] != 0]
        crosses = np.ones(len(pairs), bool)
        for one, other in (pairs.T, pairs.T[::-1]):
            offset = self.points[other] - self.points[one]
            before, after = (_side(ahead[one], end) for end in (offset, offset + ahead[other]))
            crosses &= before != after
        return pairs[crosses]

    @cached_property
    def crossings(self) -> NDArray[np.float64]:
        """(x, y) where an artery's centerline crosses a vein's."""
        return self.points[self.crossing_stations].mean(axis=1)

    def unmeasured_at(self, suspect: NDArray[np.bool_]) -> "Vasculature":
        left, right, errors = (
            np.where(suspect, np.float32("nan"), values)
            for values in (self.left, self.right, self.errors)
        )
        return replace(self, left=left, right=right, errors=errors, suspect=suspect)

    def of_section(self, section: int) -> int | None:
        vessel = int(self.section_vessel[section])
        return None if vessel == ROOT else vessel

    def station_near(self, x: float, y: float) -> int | None:
        """The station whose vessel's edge is nearest, if any is near."""
        gaps = np.hypot(*(self.points - (x, y)).T) - self.outline / 2
        is_near = len(gaps) and gaps.min() < _CLICK_REACH * self.diameter
        return int(gaps.argmin()) if is_near else None

    def near(self, x: float, y: float) -> int | None:
        station = self.station_near(x, y)
        return None if station is None else int(self.vessel[station])


def _side(direction: NDArray[np.float64], offset: NDArray[np.float64]) -> NDArray[np.bool_]:
    return direction[:, 0] * offset[:, 1] > direction[:, 1] * offset[:, 0]


@dataclass(frozen=True)
class Vessel:
    """One artery or vein. Its arrays are per station, from the disc outward."""

    vasculature: Vasculature = field(repr=False)
    index: int

    @property
    def stations(self) -> slice:
        """Its part of the vasculature's arrays."""
        return slice(*self.vasculature.starts[self.index : self.index + 2].tolist())

    @property
    def number(self) -> int:
        return int(self.vasculature.numbers[self.index])

    @property
    def label(self) -> int:
        return int(self.vasculature.labels[self.index])

    @property
    def place(self) -> tuple[float, float]:
        """Its identity: `near` finds it by this in any other result of the photo."""
        x, y = self.points[len(self.points) // 2].tolist()
        return x, y

    @property
    def parent(self) -> int | None:
        parent = int(self.vasculature.parents[self.index])
        return None if parent == ROOT else parent

    @property
    def children(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.vasculature.parents == self.index).tolist())

    @property
    def sections(self) -> NDArray[np.intp]:
        sections = self.vasculature.section[self.stations]
        return sections[(sections != GAP) & (np.diff(sections, prepend=GAP) != 0)]

    @property
    def points(self) -> NDArray[np.float64]:
        return self.vasculature.points[self.stations]

    @property
    def normals(self) -> NDArray[np.float64]:
        return self.vasculature.normals[self.stations]

    @property
    def left_wall(self) -> NDArray[np.float64]:
        return self.vasculature.left_wall[self.stations]

    @property
    def right_wall(self) -> NDArray[np.float64]:
        return self.vasculature.right_wall[self.stations]

    @property
    def calibers(self) -> NDArray[np.float32]:
        return self.vasculature.calibers[self.stations]

    @property
    def errors(self) -> NDArray[np.float32]:
        return self.vasculature.errors[self.stations]

    @property
    def distances(self) -> NDArray[np.float64]:
        return self.vasculature.position[self.stations]
