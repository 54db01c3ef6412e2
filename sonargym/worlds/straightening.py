"""From pixel staircases to walls.

A staircase would echo from the wrong directions. So each outline is cut into stretches that are
straight within a tolerance, a line is fitted to each stretch, and neighbouring lines meet in
corners. A round pillar that stands in a wall becomes an arc. Points are complex numbers, x + iy,
and every ring has the free space on its left.
"""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from sonargym.compiled import Ints
from sonargym.worlds.pillars import fit_arc
from sonargym.worlds.tracing import Flags, Points, xy

TOLERANCE = 1.5  # pixels that a straight wall may stray
SMALL_RING_SHARE = 0.25  # of the root of its area: the most that a ring's walls may stray
DECIMALS = 4  # of a metre


def straighten(rings: list[Points], pixel: float) -> list[Points]:
    """The corners of straight walls along rings of pixels of that size. No two walls cross."""
    outline = _Outline(rings, pixel)
    tolerance = TOLERANCE * pixel
    tolerances = np.minimum(tolerance, SMALL_RING_SHARE * np.sqrt(abs(outline.areas)))
    while outline.split(outline.deviations() > tolerances[outline.ring[outline.firsts]]):
        pass
    outline.round_protrusions()
    while True:
        corners, stretches = outline.corners(tolerance)
        ring = outline.ring[outline.firsts[stretches]]
        faulty = _crossing(corners, ring) | (_areas(corners, ring) / outline.areas < 0.5)[ring]
        if not faulty.any():
            return np.split(corners, np.flatnonzero(np.diff(ring)) + 1)
        outline.hold_closer(stretches[faulty])


class _Outline:
    """Rings end to end, cut into stretches. Stretch k runs from point `firsts[k]` to the next cut in its ring."""

    def __init__(self, rings: list[Points], pixel: float) -> None:
        self._pixel = pixel
        self.points = np.concatenate(
            [np.roll(ring, -np.abs(ring - ring.mean()).argmax()) for ring in rings]
        )
        self.ring = np.repeat(np.arange(len(rings)), list(map(len, rings)))
        self.areas = _areas(self.points, self.ring)
        self._is_cut = np.diff(self.ring, prepend=-1) > 0
        self._is_pinned = np.zeros(len(self.points), bool)  # a cut whose corner is the point itself
        self._number()

    def deviations(self) -> NDArray[np.float64]:
        """How far each stretch strays from its chord."""
        return np.maximum.reduceat(self._off_chord, self.firsts)

    def split(self, chosen: Flags) -> bool:
        """Cut those stretches where they stray most; returns whether any could be cut."""
        is_worst = chosen[self._stretch] & (
            self._off_chord >= self.deviations()[self._stretch] - 1e-9
        )
        worst = np.flatnonzero(is_worst & ~self._is_cut)
        self._is_cut[worst[np.diff(self._stretch[worst], prepend=-1) > 0]] = True
        self._number()
        return len(worst) > 0

    def round_protrusions(self) -> None:
        """Make an arc of each part that juts out between two concave corners and is round."""
        centre, along = self._fitted_lines()
        off_line = ((self.points - centre[self._stretch]) / along[self._stretch]).imag / self._pixel
        is_concave = (self._chord[self._next] * self._chord.conj()).imag > 0  # at a stretch's end
        for stretch in self._next[is_concave & ~is_concave[self._next]]:
            stretches = [stretch]
            while not is_concave[stretches[-1]]:
                stretches.append(self._next[stretches[-1]])
            ranges = [np.arange(self.firsts[each], self._ends[each]) for each in stretches]
            inner = np.concatenate(ranges)[2:-1]  # the corners' own pixels are left to the walls
            arc = fit_arc(self.points[inner] / self._pixel, off_line[inner])
            if arc is not None:
                self.points[inner] = arc * self._pixel
                self._is_cut[inner] = self._is_pinned[inner] = True
        self._number()

    def hold_closer(self, stretches: Ints) -> None:
        """Pin the ends of those stretches, and cut the ones that were pinned before. The limit is the ring itself."""
        starts, ends = self.firsts[stretches], self.firsts[self._next[stretches]]
        chosen = np.zeros(len(self.firsts), bool)
        chosen[stretches] = self._is_pinned[starts] & self._is_pinned[ends]
        self._is_pinned[starts] = self._is_pinned[ends] = True
        self.split(chosen)

    def corners(self, reach: float) -> tuple[Points, Ints]:
        """Where the fitted lines meet, and the stretch that follows each of those corners."""
        centre, along = self._fitted_lines()
        previous, cut = np.argsort(self._next), self.points[self.firsts]
        before = along[previous]
        arriving = centre[previous] + before * ((cut - centre[previous]) / before).real
        leaving = centre + along * ((cut - centre) / along).real
        turn = along / before
        meeting = leaving + along * ((arriving - leaving) / before).imag / np.where(
            turn.imag, turn.imag, 1e-12
        )
        corner = np.where(
            (abs(meeting - cut) <= 2 * reach) & (abs(turn.imag) > 0.1),
            meeting,
            (arriving + leaving) / 2,
        )
        is_hairpin = turn.real < -0.9  # the end of a thin wall, which keeps its thickness
        pairs = np.where(is_hairpin, [arriving, leaving], corner)
        first, second = np.where(self._is_pinned[self.firsts], cut, pairs).round(DECIMALS)
        kept = np.column_stack([first != second, second != first[self._next]]).ravel()
        return np.column_stack([first, second]).ravel()[kept], np.repeat(np.arange(len(cut)), 2)[
            kept
        ]

    def _fitted_lines(self) -> tuple[Points, Points]:
        """A point and the direction of each stretch's least-squares line. Its rounded ends count little."""
        points = self.points
        weights = np.where(
            self._is_cut | np.roll(self._is_cut, 1) | np.roll(self._is_cut, -1), 1e-6, 1.0
        )
        centre = np.add.reduceat(weights * points, self.firsts) / np.add.reduceat(
            weights, self.firsts
        )
        spread = np.add.reduceat(weights * (points - centre[self._stretch]) ** 2, self.firsts)
        along = np.exp(0.5j * np.angle(spread))
        along *= np.where((self._chord / along).real < 0, -1, 1)
        # A short stretch follows its chord, or the one row or column that holds its inner points.
        counts = self._ends - self.firsts
        first_inner = points[np.minimum(self.firsts + 1, len(points) - 1)]
        span = points[self._ends - 1] - first_inner
        is_upright = (counts > 2) & np.isclose(abs(span), (counts - 2) * self._pixel, rtol=1e-4)
        is_short = counts < 5
        middle = np.where(is_upright, first_inner, points[self.firsts] + self._chord / 2)
        short_along = np.exp(1j * np.angle(np.where(is_upright, span, self._chord)))
        return np.where(is_short, middle, centre), np.where(is_short, short_along, along)

    def _number(self) -> None:
        self.firsts = np.flatnonzero(self._is_cut)
        self._ends = np.append(self.firsts[1:], len(self.points))
        self._stretch = np.cumsum(self._is_cut) - 1
        self._next = _successors(self.ring[self.firsts])
        cut = self.points[self.firsts]
        self._chord = cut[self._next] - cut
        offset, chord = self.points - cut[self._stretch], self._chord[self._stretch]
        share = np.clip((offset * chord.conj()).real / (abs(chord) ** 2 + 1e-30), 0, 1)
        self._off_chord = abs(offset - share * chord)


def _successors(ring: Ints) -> Ints:
    """The index of what follows each item, given the ring that each is in."""
    successors = np.arange(1, len(ring) + 1)
    successors[np.diff(ring, append=-1) != 0] = np.flatnonzero(np.diff(ring, prepend=-1))
    return successors


def _areas(points: Points, ring: Ints) -> NDArray[Any]:
    points = points - points[0]
    return np.bincount(ring, (points.conj() * points[_successors(ring)]).imag / 2)


def _crossing(corners: Points, ring: Ints) -> Flags:
    """Whether the wall after each corner meets one that is not its neighbour."""
    following = _successors(ring)
    walls = shapely.linestrings(xy(np.column_stack([corners, corners[following]])))
    one, other = shapely.STRtree(walls).query(walls)
    is_apart = (one < other) & (following[one] != other) & (following[other] != one)
    pairs = np.array([one[is_apart], other[is_apart]])
    return np.isin(np.arange(len(walls)), pairs[:, shapely.intersects(*walls[pairs])])
