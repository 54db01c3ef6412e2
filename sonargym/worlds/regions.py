"""Choosing the one free region of an occupancy image that becomes the world."""

import logging

import numpy as np
import shapely

from sonargym.compiled import Ints, Points
from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.worlds.occupancy import Occupancy
from sonargym.worlds.shapes import polygons, xy
from sonargym.worlds.tracing import trace_rings

# An enclosure in open space is a building, and not an obstacle, if its area is more than one of
# these fractions of that space's area.
BUILDING_FRACTION = 0.1  # with inner walls or furniture, or on a transparent background
BARE_BUILDING_FRACTION = 1 / 3  # with none of those

MAX_INNER_WALL = 0.5  # m of thickness
MIN_ROOM_AREA = 1.0  # m²
MIN_FURNITURE_AREA = 0.02  # m²; anything smaller may be a stray pixel
MIN_WARNING_AREA = 4.0  # m²; no warning offers a smaller enclosure as the world


def choose_region(occupancy: Occupancy, start: Pose | None) -> list[Points]:
    """The outer ring and then the holes of one free region, in pixels.

    Args:
        occupancy: The map's free pixels.
        start: A pose in the wanted region, in the world's frame; None for the main region.
    """
    rings = trace_rings(occupancy.free)
    if not rings:
        raise InputError("no pixel is free; check `negate` and `free_thresh`")
    regions = _Regions(rings, occupancy)
    chosen = regions.containing(start) if start else regions.main()
    return [rings[chosen], *(rings[hole] for hole in regions.holes(chosen))]


class _Regions:
    """The connected free regions of a map. Each is identified by the index of its outer ring."""

    def __init__(self, rings: list[Points], occupancy: Occupancy) -> None:
        self._rings = rings
        self._occupancy = occupancy
        self._shapes = polygons(rings)
        self._areas = shapely.area(self._shapes)
        self._is_outer = shapely.is_ccw(shapely.get_exterior_ring(self._shapes))
        first_points = np.array([ring[0] for ring in rings])
        self._first_points = shapely.STRtree(shapely.points(xy(first_points)))
        self._owner = self._owners()
        signed_areas = np.where(self._is_outer, self._areas, -self._areas)
        self._free_areas = np.bincount(self._owner, signed_areas, len(rings))

    def holes(self, region: int) -> Ints:
        return np.flatnonzero((self._owner == region) & ~self._is_outer)

    def containing(self, start: Pose) -> int:
        pixel = (complex(start.x, start.y) - self._occupancy.origin) / self._occupancy.step
        around = np.flatnonzero(shapely.contains_xy(self._shapes, pixel.real, pixel.imag))
        innermost = min(around, key=self._areas.__getitem__, default=None)
        if innermost is None or not self._is_outer[innermost]:
            raise InputError(f"the start ({start.x:g}, {start.y:g}) is not on a free pixel")
        return int(innermost)

    def main(self) -> int:
        """The largest region, unless that is the outdoors of a building."""
        by_area = np.argsort(-self._free_areas, kind="stable").tolist()
        largest = by_area[0]
        if len(by_area) == 1 or not self._follows_border(largest):
            return largest
        runner_up = by_area[1]
        fraction = self._free_areas[runner_up] / self._free_areas[largest]
        is_building = fraction > BUILDING_FRACTION
        is_small = fraction <= BARE_BUILDING_FRACTION
        if is_building and is_small and not self._occupancy.has_transparent_background:
            is_building = not self._is_bare(runner_up, largest)
        chosen = runner_up if is_building else largest
        if fraction < 1 and self._area(runner_up) > MIN_WARNING_AREA:
            self._warn_of_guess(chosen, other=largest if is_building else runner_up)
        return chosen

    def _area(self, region: int) -> float:
        """A region's free area, in square metres."""
        return self._free_areas[region] * abs(self._occupancy.step) ** 2

    def _warn_of_guess(self, chosen: int, other: int) -> None:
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
        around, inside = self._first_points.query(self._shapes[outers], "contains")
        innermost = np.zeros(len(self._rings), int)
        np.maximum.at(innermost, inside, around)
        return np.where(self._is_outer, np.arange(len(self._rings)), outers[innermost])

    def _follows_border(self, region: int) -> bool:
        """Whether a region's outer ring runs along more than half of the image's border."""
        height, width = self._occupancy.free.shape
        ring = self._rings[region]
        is_on_border = (ring.real % width == 0) | (ring.imag % height == 0)
        return is_on_border.sum() > width + height

    def _is_bare(self, region: int, surroundings: int) -> bool:
        """Whether a region has no partition, no furniture and no other room next to it."""
        resolution = abs(self._occupancy.step)
        outline = self._shapes[region].simplify(1)
        # A morphological closing removes partitions, and so shortens the outline.
        radius = MAX_INNER_WALL / 2 / resolution
        closed = outline.buffer(radius, join_style="mitre").buffer(-radius, join_style="mitre")
        has_partition = outline.length - closed.length > 2 * MAX_INNER_WALL / resolution

        enclosures = self._shapes[self.holes(surroundings)]
        building = enclosures[shapely.contains(enclosures, outline)]
        _, rings_inside = self._first_points.query(building, "contains")
        rooms = (self._free_areas[rings_inside] > MIN_ROOM_AREA / resolution**2).sum()
        has_furniture = self._areas[self.holes(region)].sum() > MIN_FURNITURE_AREA / resolution**2
        return not (has_partition or has_furniture or rooms > 1)
