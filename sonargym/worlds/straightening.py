"""From pixel staircases to walls.

A staircase would echo from the wrong directions. So each outline is split into segments that are
straight within a tolerance (Douglas-Peucker), a line is fitted to each segment, and neighbouring
lines meet in corners. A round pillar that stands in a wall becomes an arc.

Points are complex numbers, x + iy, and every ring has the free space on its left. Dividing a vector
by a unit direction gives its parts along that direction (real) and to the left of it (imaginary).
"""

import numpy as np
import shapely

from sonargym.compiled import Flags, Floats, Ints, Points
from sonargym.worlds.pillars import fit_arc
from sonargym.worlds.shapes import ring_indices, xy

TOLERANCE = 1.5  # pixels by which a straight wall may deviate from the outline
SMALL_RING_TOLERANCE = 0.25  # times the square root of a ring's area, if that is below TOLERANCE
DECIMALS = 4  # to which coordinates in metres are rounded


def straighten(rings: list[Points], resolution: float) -> list[Points]:
    """The corners of straight walls along each ring, in metres. No two walls cross.

    Args:
        rings: Outlines that were traced through pixels, in metres.
        resolution: Metres per pixel.
    """
    outline = _Outline(rings, resolution)
    tolerance = TOLERANCE * resolution
    ring_tolerances = np.minimum(tolerance, SMALL_RING_TOLERANCE * np.sqrt(abs(outline.areas)))
    has_split = True
    while has_split:
        has_split = outline.split(outline.deviations() > ring_tolerances[outline.segment_rings])
    outline.round_protrusions()
    while True:
        corners, segments = outline.corners(tolerance)
        corner_rings = outline.segment_rings[segments]
        has_collapsed = _signed_areas(corners, corner_rings) / outline.areas < 0.5
        is_faulty = _is_crossing(corners, corner_rings) | has_collapsed[corner_rings]
        if not is_faulty.any():
            return np.split(corners, np.flatnonzero(np.diff(corner_rings)) + 1)
        outline.refine(segments[is_faulty])


class _Outline:
    """The points of all rings in one array, split into segments at breakpoints."""

    def __init__(self, rings: list[Points], resolution: float) -> None:
        self._resolution = resolution
        self._points = np.concatenate([_from_farthest_point(ring) for ring in rings])
        self._ring_of_point = ring_indices(rings)
        self._is_breakpoint = _is_first_of_run(self._ring_of_point)
        self._is_pinned = np.zeros(len(self._points), bool)  # a breakpoint that is its own corner
        self.areas = _signed_areas(self._points, self._ring_of_point)
        self._index_segments()

    def deviations(self) -> Floats:
        """How far each segment deviates from its chord, in metres."""
        return np.maximum.reduceat(self._off_chord, self._starts)

    def split(self, is_chosen: Flags) -> bool:
        """Split the chosen segments where they deviate most; returns whether any could be split."""
        segment = self._segment_of_point
        is_worst = self._off_chord >= self.deviations()[segment] - 1e-9
        candidates = np.flatnonzero(is_chosen[segment] & is_worst & ~self._is_breakpoint)
        one_per_segment = candidates[_is_first_of_run(segment[candidates])]
        self._is_breakpoint[one_per_segment] = True
        self._index_segments()
        return len(candidates) > 0

    def round_protrusions(self) -> None:
        """Make an arc of each part that juts out between two concave corners and is round."""
        centre, direction = self._fitted_lines()
        segment = self._segment_of_point
        off_line = ((self._points - centre[segment]) / direction[segment]).imag / self._resolution
        ends_concave = (self._chords[self._next] * self._chords.conj()).imag > 0
        for first in self._next[ends_concave & ~ends_concave[self._next]]:
            protrusion = [first]
            while not ends_concave[protrusion[-1]]:
                protrusion.append(self._next[protrusion[-1]])
            ranges = [np.arange(self._starts[each], self._ends[each]) for each in protrusion]
            inner = np.concatenate(ranges)[2:-1]  # the corners' own pixels are left to the walls
            arc = fit_arc(self._points[inner] / self._resolution, off_line[inner])
            if arc is not None:
                self._points[inner] = arc * self._resolution
                self._is_breakpoint[inner] = True
                self._is_pinned[inner] = True
        self._index_segments()

    def refine(self, segments: Ints) -> None:
        """Pin the ends of those segments, and split the ones that were pinned already.

        Refining again and again ends at the traced rings, which never cross.
        """
        starts = self._starts[segments]
        ends = self._starts[self._next[segments]]
        was_pinned = np.zeros(len(self._starts), bool)
        was_pinned[segments] = self._is_pinned[starts] & self._is_pinned[ends]
        self._is_pinned[starts] = True
        self._is_pinned[ends] = True
        self.split(was_pinned)

    def corners(self, tolerance: float) -> tuple[Points, Ints]:
        """Where the fitted lines meet, and the segment that follows each of those corners."""
        centre, direction = self._fitted_lines()
        previous = np.argsort(self._next)
        breakpoints = self._points[self._starts]
        arriving = _project(breakpoints, centre[previous], direction[previous])
        leaving = _project(breakpoints, centre, direction)

        # Lines that are nearly parallel, or that intersect far away, are joined halfway instead.
        turn = direction / direction[previous]
        gap = ((arriving - leaving) / direction[previous]).imag
        intersection = leaving + direction * gap / np.where(turn.imag, turn.imag, 1e-12)
        is_usable = (abs(intersection - breakpoints) <= 2 * tolerance) & (abs(turn.imag) > 0.1)
        corner = np.where(is_usable, intersection, (arriving + leaving) / 2)

        # Each breakpoint gives two corners. They differ only at the end of a thin wall, which so
        # keeps its thickness; repeated corners are dropped.
        is_hairpin = turn.real < -0.9
        pairs = np.where(is_hairpin, [arriving, leaving], corner)
        first, second = np.where(self._is_pinned[self._starts], breakpoints, pairs).round(DECIMALS)
        corners = np.column_stack([first, second]).ravel()
        segments = np.repeat(np.arange(len(breakpoints)), 2)
        is_kept = np.column_stack([first != second, second != first[self._next]]).ravel()
        return corners[is_kept], segments[is_kept]

    def _fitted_lines(self) -> tuple[Points, Points]:
        """A point on each segment's line, and the line's unit direction."""
        centre, direction = self._least_squares_lines()
        short_centre, short_direction = self._short_lines()
        is_short = self._ends - self._starts < 5
        centre = np.where(is_short, short_centre, centre)
        direction = np.where(is_short, short_direction, direction)
        return centre, direction

    def _least_squares_lines(self) -> tuple[Points, Points]:
        """Total least squares, with little weight on a segment's ends, which pixels round off."""
        is_breakpoint = self._is_breakpoint
        is_near_end = is_breakpoint | np.roll(is_breakpoint, 1) | np.roll(is_breakpoint, -1)
        weights = np.where(is_near_end, 1e-6, 1.0)
        weighted_sums: Points = np.add.reduceat(weights * self._points, self._starts)
        centre: Points = weighted_sums / np.add.reduceat(weights, self._starts)
        offsets = self._points - centre[self._segment_of_point]
        second_moment = np.add.reduceat(weights * offsets**2, self._starts)
        direction = np.exp(0.5j * np.angle(second_moment))
        direction *= np.where((self._chords / direction).real < 0, -1, 1)
        return centre, direction

    def _short_lines(self) -> tuple[Points, Points]:
        """The one row or column of pixels that holds a segment's inner points, or its chord."""
        points = self._points
        counts = self._ends - self._starts
        first_inner = points[np.minimum(self._starts + 1, len(points) - 1)]
        span = points[self._ends - 1] - first_inner
        aligned_span = (counts - 2) * self._resolution
        is_aligned = (counts > 2) & np.isclose(abs(span), aligned_span, rtol=1e-4)
        centre = np.where(is_aligned, first_inner, points[self._starts] + self._chords / 2)
        direction = np.exp(1j * np.angle(np.where(is_aligned, span, self._chords)))
        return centre, direction

    def _index_segments(self) -> None:
        """Work out all that follows from the breakpoints."""
        # For each segment: its points' range, its ring, its successor in that ring, and its chord.
        self._starts = np.flatnonzero(self._is_breakpoint)
        self._ends = np.append(self._starts[1:], len(self._points))
        self.segment_rings = self._ring_of_point[self._starts]
        self._next = _successors(self.segment_rings)
        breakpoints = self._points[self._starts]
        self._chords = breakpoints[self._next] - breakpoints

        # For each point: its segment, and its distance from that segment's chord.
        self._segment_of_point = np.cumsum(self._is_breakpoint) - 1
        offset = self._points - breakpoints[self._segment_of_point]
        chord = self._chords[self._segment_of_point]
        fraction = np.clip((offset * chord.conj()).real / (abs(chord) ** 2 + 1e-30), 0, 1)
        self._off_chord = abs(offset - fraction * chord)


def _from_farthest_point(ring: Points) -> Points:
    """The ring, beginning at the point that is farthest from its centre, which is a corner."""
    return np.roll(ring, -np.abs(ring - ring.mean()).argmax())


def _project(points: Points, centre: Points, direction: Points) -> Points:
    """The foot of each point on its line, which goes through `centre`."""
    return centre + direction * ((points - centre) / direction).real


def _is_first_of_run(indices: Ints) -> Flags:
    """Whether each of some sorted indices differs from the one before it."""
    return np.diff(indices, prepend=-1) > 0


def _successors(ring_of_item: Ints) -> Ints:
    """The index of the item that follows each item in its ring."""
    successors = np.arange(1, len(ring_of_item) + 1)
    is_last = np.diff(ring_of_item, append=-1) != 0
    successors[is_last] = np.flatnonzero(_is_first_of_run(ring_of_item))
    return successors


def _signed_areas(points: Points, ring_of_point: Ints) -> Floats:
    """The area of each ring by the shoelace formula; positive if it runs counter-clockwise."""
    points = points - points[0]
    triangles = (points.conj() * points[_successors(ring_of_point)]).imag / 2
    return np.bincount(ring_of_point, triangles).astype(float)


def _is_crossing(corners: Points, ring_of_corner: Ints) -> Flags:
    """Whether the wall after each corner meets one that is not its neighbour."""
    following = _successors(ring_of_corner)
    walls = shapely.linestrings(xy(np.column_stack([corners, corners[following]])))
    one, other = shapely.STRtree(walls).query(walls)
    is_apart = (one < other) & (following[one] != other) & (following[other] != one)
    pairs = np.array([one[is_apart], other[is_apart]])
    crossing_pairs = pairs[:, shapely.intersects(*walls[pairs])]
    return np.isin(np.arange(len(walls)), crossing_pairs)
