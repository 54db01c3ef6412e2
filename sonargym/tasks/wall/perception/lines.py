"""The paper's perception (section 2.1): split-and-merge on each scan, into a local map of lines.

Each echo is a point on its sensor's axis. The paper doesn't say how the inputs are read from the
map. Here the wall is the nearest line on the right, with lines ahead brought nearer, because the
four inputs have no other way to tell of a corner.
"""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Ints, kernel
from sonargym.plane import length, nearest_on_segment, wrap
from sonargym.records import Record, Records
from sonargym.robots.scan import Estimate, Scan
from sonargym.tasks.wall.perception.settings import View, Wanted

MAX_LINES = 32
MAX_COUNT = 24.0  # a line's older points weigh no more than this many new ones

# Lengths in metres at the Nomad's scale. For another robot, `Wanted.reach` scales them.
NEAR = 1.4  # an echo from farther off is too far from its sensor's axis to be placed on it
NEIGHBOURS = 0.6  # points farther apart are in different sets
SPLIT = 0.06  # a set is split at a point this far from its chord
MERGE = 0.16  # lines merge if the distances from the new one's ends to the old sum to less
OVERLAP = 0.15  # lines this far apart, lengthways, still count as overlapping
FORGET = 2.8  # a line farther than this from the robot is dropped
LEAD = 0.4  # how much nearer a wall straight ahead is brought, at top speed


class Line(Record):
    """A segment in the odometry's frame, and the moments of its points."""

    x0: float  # m, the first end
    y0: float  # m
    x1: float  # m, the last end
    y1: float  # m
    count: float  # the weight of its points; 0 in a free slot
    x: float  # m, the mean of its points
    y: float  # m
    xx: float  # m², the centred second moments
    xy: float  # m²
    yy: float  # m²
    updated: int  # the step at which a point was last added


class Point(Record):
    """An echo, placed on its sensor's axis in the odometry's frame."""

    x: float  # m
    y: float  # m
    starts_set: bool  # it is too far from the point before to be on one line with it


class LineMap(NamedTuple):
    """The local map, with its working arrays."""

    lines: Records[Line]  # the last is the line being added
    points: Records[Point]  # of the latest scan
    order: Ints  # the sensors, counter-clockwise from behind the robot's left


def build_line_map(scan: Scan) -> LineMap:
    """An empty map for the sensors of `scan`."""
    angles = np.angle(scan.readings["bearing"])
    order = np.argsort((angles - math.radians(140)) % math.tau, kind="stable")
    return LineMap(Line.array(MAX_LINES + 1), Point.array(len(order)), order)


@kernel
def update_lines(scan: Scan, wanted: Wanted, line_map: LineMap) -> None:
    """Cut the scan into lines, and merge each into the map.

    Args:
        scan: The latest readings, with the robot's estimated pose.
        wanted: Scales the thresholds.
        line_map: Is updated.
    """
    estimate = scan.estimate
    points = line_map.points
    lines = line_map.lines
    if estimate.steps == 1:
        for line in lines:
            line.count = 0.0
    count = 0
    for position in range(len(points)):
        echo = scan.readings[line_map.order[position]]
        if echo.is_fresh and echo.range < min(estimate.max_range, NEAR * wanted.reach):
            point = points[count]
            last = points[max(count - 1, 0)]
            at = echo.origin + echo.range * echo.axis
            point.x = at.real
            point.y = at.imag
            gap = length(point.x - last.x, point.y - last.y)
            point.starts_set = gap > NEIGHBOURS * wanted.reach
            count += 1
    first = 0
    while first < count:
        end = split_and_merge(points, first, count, SPLIT * wanted.reach)
        fit(points, first, end, lines[MAX_LINES])
        _integrate(estimate, wanted, lines)
        first = end
    for index in range(MAX_LINES):
        line = lines[index]
        distance = length(*_nearest(line, estimate.at.real, estimate.at.imag))
        if distance > FORGET * wanted.reach:
            line.count = 0.0


@kernel
def split_and_merge(points: Records[Point], first: int, count: int, tolerance: float) -> int:
    """Where a straight run of neighbouring points ends (exclusive).

    Args:
        points: In the order of their bearings.
        first: The index at which the run starts.
        count: How many of the points are in use.
        tolerance: m that a point may lie from the run's chord.
    """
    end_of_set = first + 1
    while end_of_set < count and not points[end_of_set].starts_set:
        end_of_set += 1
    end = end_of_set
    while True:
        corner = _corner(points, first, end, tolerance)
        if corner < 0:
            break
        end = corner + 1
    while end < end_of_set and _corner(points, first, end + 1, tolerance) < 0:
        end += 1
    return end


@kernel
def _corner(points: Records[Point], first: int, end: int, tolerance: float) -> int:
    """The point farthest from the chord of points[first:end]; -1 if all are within tolerance."""
    head = points[first]
    tail = points[end - 1]
    farthest = tolerance
    corner = -1
    for index in range(first + 1, end - 1):
        x = points[index].x
        y = points[index].y
        distance = length(*nearest_on_segment(head.x - x, head.y - y, tail.x - x, tail.y - y))
        if distance > farthest:
            corner = index
            farthest = distance
    return corner


@kernel
def fit(points: Records[Point], first: int, end: int, line: Line) -> None:
    """Make `line` the least-squares segment of `points[first:end]`."""
    line.count = 0.0
    line.x = 0.0
    line.y = 0.0
    line.xx = 0.0
    line.xy = 0.0
    line.yy = 0.0
    for index in range(first, end):
        _pool(line, 1.0, points[index].x, points[index].y, 0.0, 0.0, 0.0)
    line.x0 = points[first].x
    line.y0 = points[first].y
    line.x1 = points[end - 1].x
    line.y1 = points[end - 1].y
    _refit(line, line)


@kernel
def _pool(line: Line, count: float, x: float, y: float, xx: float, xy: float, yy: float) -> None:
    """Add a set of points, given by its moments, to those of a line."""
    share = count / (line.count + count)
    dx = x - line.x
    dy = y - line.y
    line.xx += share * (xx - line.xx + (1.0 - share) * dx * dx)
    line.xy += share * (xy - line.xy + (1.0 - share) * dx * dy)
    line.yy += share * (yy - line.yy + (1.0 - share) * dy * dy)
    line.x = line.x + share * dx
    line.y = line.y + share * dy
    line.count = line.count + count


@kernel
def normal_form(line: Line) -> tuple[float, float]:
    """Eqs. 6 and 7: the angle φ (rad) of the normal of `line`, and its distance r (m) from 0."""
    angle = 0.5 * math.atan2(-2.0 * line.xy, line.yy - line.xx)
    return angle, line.x * math.cos(angle) + line.y * math.sin(angle)


@kernel
def _refit(line: Line, other: Line) -> None:
    """Lay the line's ends on its fit, far enough apart to cover its own ends and the other's."""
    angle, _ = normal_form(line)
    ux = -math.sin(angle)
    uy = math.cos(angle)
    low = math.inf
    high = -math.inf
    own_ends = ((line.x0, line.y0), (line.x1, line.y1))
    other_ends = ((other.x0, other.y0), (other.x1, other.y1))
    for x, y in own_ends + other_ends:
        along = (x - line.x) * ux + (y - line.y) * uy
        low = min(low, along)
        high = max(high, along)
    line.x0 = line.x + low * ux
    line.y0 = line.y + low * uy
    line.x1 = line.x + high * ux
    line.y1 = line.y + high * uy


@kernel
def _nearest(line: Line, x: float, y: float) -> tuple[float, float]:
    """The vector from (x, y) to the line's nearest point."""
    return nearest_on_segment(line.x0 - x, line.y0 - y, line.x1 - x, line.y1 - y)


@kernel
def _integrate(estimate: Estimate, wanted: Wanted, lines: Records[Line]) -> None:
    """Merge the new line with the nearest that it overlaps, or else let it replace the oldest."""
    new = lines[MAX_LINES]
    overlap = OVERLAP * wanted.reach
    best = -1
    best_distance = MERGE * wanted.reach
    spare = 0
    for index in range(MAX_LINES):
        line = lines[index]
        is_better_spare = line.count == 0.0 or line.updated < lines[spare].updated
        if lines[spare].count > 0.0 and is_better_spare:
            spare = index
        if line.count == 0.0:
            continue
        to_first = length(*_nearest(line, new.x0, new.y0))
        to_last = length(*_nearest(line, new.x1, new.y1))
        to_mean = length(*_nearest(new, line.x, line.y))
        if min(min(to_first, to_last), to_mean) > overlap:
            continue
        dx = line.x1 - line.x0
        dy = line.y1 - line.y0
        span = length(dx, dy)
        if span > overlap:  # long enough to have a direction
            to_first = abs((new.x0 - line.x) * dy - (new.y0 - line.y) * dx) / span
            to_last = abs((new.x1 - line.x) * dy - (new.y1 - line.y) * dx) / span
        if to_first + to_last < best_distance:
            best = index
            best_distance = to_first + to_last
    line = lines[best if best >= 0 else spare]
    if best < 0:
        line.count = 0.0
        line.x0 = new.x0
        line.y0 = new.y0
        line.x1 = new.x1
        line.y1 = new.y1
    line.count = min(line.count, MAX_COUNT)
    line.updated = estimate.steps
    _pool(line, new.count, new.x, new.y, new.xx, new.xy, new.yy)
    _refit(line, new)


@kernel
def look_at_lines(estimate: Estimate, wanted: Wanted, lines: Records[Line], view: View) -> None:
    """Find the nearest wall on each side.

    Args:
        estimate: The robot's pose and speed.
        wanted: Gives the scale and the top speed.
        lines: Those of the map.
        view: Gets the distances (m) and the wall's angle, where a line is nearer than it holds.
    """
    cos = estimate.facing.real
    sin = estimate.facing.imag
    lead = LEAD * wanted.reach * estimate.speed / wanted.top_speed
    for index in range(MAX_LINES):
        line = lines[index]
        if line.count == 0.0:
            continue
        dx, dy = _nearest(line, estimate.at.real, estimate.at.imag)
        distance = max(length(dx, dy), 1e-9)
        ahead = dx * cos + dy * sin
        leftward = dy * cos - dx * sin
        is_in_path = ahead > 0.0 and _crosses_path(line, estimate, cos, sin)
        if leftward < 0.0 or is_in_path:
            aheadness = max(2.0 * ahead / distance - 1.0, 0.0)  # 1 straight ahead, 0 from 60° off
            right = distance - estimate.radius - lead * aheadness
            if right < view.right:
                view.right = right
                view.found = True
                view.angle = wrap(math.atan2(leftward, ahead) + 0.5 * math.pi)
        elif leftward > 0.5 * distance:
            view.left = min(view.left, leftward - estimate.radius)


@kernel
def _crosses_path(line: Line, estimate: Estimate, cos: float, sin: float) -> bool:
    """Whether the robot would meet the line by driving straight on, within the horizon."""
    first = (line.y0 - estimate.at.imag) * cos - (line.x0 - estimate.at.real) * sin
    last = (line.y1 - estimate.at.imag) * cos - (line.x1 - estimate.at.real) * sin
    return min(first, last) < 0.5 * estimate.radius and max(first, last) > -estimate.radius
