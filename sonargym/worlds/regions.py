"""Choosing the one free region of an occupancy image that becomes the world."""

import logging

import numpy as np
import shapely

from sonargym.compiled import Ints
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.occupancy import Occupancy
from sonargym.worlds.tracing import Points, polygons, trace_rings, xy

# An enclosure in open space is a building, not an obstacle, from this share of that space's area:
BUILDING_SHARE = 0.1  # if it has inner walls or furniture, or is drawn on a clear background
BARE_BUILDING_SHARE = 1 / 3
INNER_WALL = 0.5  # m; the thickest
MIN_ROOM = 1.0  # m²
MIN_FURNITURE = 0.02  # m²; anything smaller may be a stray pixel
MIN_MENTIONED = 4.0  # m²; a smaller enclosure is hardly meant to be the world


def choose_region(occupancy: Occupancy, start: Pose | None) -> list[Points]:
    """The outer ring and then the holes, in pixels, of the region round `start` or the main one."""
    rings = trace_rings(occupancy.free)
    if not rings:
        raise InputError("no pixel is free; check `negate` and `free_thresh`")
    regions = _Regions(rings, occupancy)
    chosen = regions.holding(start) if start else regions.main()
    return [rings[chosen], *(rings[hole] for hole in regions.holes(chosen))]


class _Regions:
    """Each region goes by the index of its outer ring."""

    def __init__(self, rings: list[Points], occupancy: Occupancy) -> None:
        self._rings = rings
        self._occupancy = occupancy
        self._shapes = polygons(rings)
        self._areas = shapely.area(self._shapes)
        self._is_outer = shapely.is_ccw(shapely.get_exterior_ring(self._shapes))
        self._points = shapely.STRtree(shapely.points(xy(np.array([ring[0] for ring in rings]))))
        self._owner = self._owners()
        signed_areas = np.where(self._is_outer, self._areas, -self._areas)
        self._sizes = np.bincount(self._owner, signed_areas, len(rings))

    def holes(self, region: int) -> Ints:
        return np.flatnonzero((self._owner == region) & ~self._is_outer)

    def holding(self, start: Pose) -> int:
        pixel = (complex(start.x, start.y) - self._occupancy.origin) / self._occupancy.step
        around = np.flatnonzero(shapely.contains_xy(self._shapes, pixel.real, pixel.imag))
        innermost = min(around, key=self._areas.__getitem__, default=None)
        if innermost is None or not self._is_outer[innermost]:
            raise InputError(f"the start ({start.x:g}, {start.y:g}) is not on a free pixel")
        return int(innermost)

    def main(self) -> int:
        """The largest region, unless that is the outdoors of a building."""
        largest, runner_up = np.argsort(-np.append(self._sizes, 0), kind="stable")[:2].tolist()
        if runner_up == len(self._sizes) or not self._runs_round_rim(largest):
            return largest
        share = self._sizes[runner_up] / self._sizes[largest]
        is_building = share > BUILDING_SHARE
        may_be_rock = share <= BARE_BUILDING_SHARE and not self._occupancy.has_clear_background
        if is_building and may_be_rock:
            is_building = not self._is_bare(runner_up, largest)
        chosen, other = (runner_up, largest) if is_building else (largest, runner_up)
        if share < 1 and self._area(runner_up) > MIN_MENTIONED:
            self._mention(chosen, other)
        return chosen

    def _area(self, region: int) -> float:
        """In square metres."""
        return self._sizes[region] * abs(self._occupancy.step) ** 2

    def _mention(self, chosen: int, other: int) -> None:
        """Say what was guessed, and how to get the other region."""
        holes = [xy(self._rings[hole]) for hole in self.holes(other)]
        free = shapely.Polygon(xy(self._rings[other]), holes)
        x, y = shapely.maximum_inscribed_circle(free, 1).coords[0]
        middle = self._occupancy.to_world(np.array(complex(x, y)))
        message = "%s: took the %.0f m2 region; for the %.0f m2 one, import-map --start %.2f %.2f 0"
        areas = map(self._area, (chosen, other))
        logging.getLogger(__name__).warning(message, self._occupancy.image, *areas, *xy(middle))

    def _owners(self) -> Ints:
        """The region that each ring bounds."""
        outers = np.flatnonzero(self._is_outer)
        outers = outers[np.argsort(-self._areas[outers], kind="stable")]
        around, inside = self._points.query(self._shapes[outers], "contains")
        innermost = np.zeros(len(self._rings), int)
        np.maximum.at(innermost, inside, around)
        return np.where(self._is_outer, np.arange(len(self._rings)), outers[innermost])

    def _runs_round_rim(self, region: int) -> bool:
        height, width = self._occupancy.free.shape
        ring = self._rings[region]
        return ((ring.real % width == 0) | (ring.imag % height == 0)).sum() > width + height

    def _is_bare(self, region: int, surroundings: int) -> bool:
        """Whether a region is a mere hollow: with no furniture, partition or room next to it."""
        pixel = abs(self._occupancy.step)
        outline = self._shapes[region].simplify(1)
        reach = INNER_WALL / 2 / pixel
        closed = outline.buffer(reach, join_style="mitre").buffer(-reach, join_style="mitre")
        has_partition = outline.length - closed.length > 2 * INNER_WALL / pixel
        shells = self._shapes[self.holes(surroundings)]
        within = self._points.query(shells[shapely.contains(shells, outline)], "contains")[1]
        rooms = (self._sizes[within] > MIN_ROOM / pixel**2).sum()
        has_furniture = self._areas[self.holes(region)].sum() > MIN_FURNITURE / pixel**2
        return not (has_partition or has_furniture or rooms > 1)
