"""The wall beside the robot, as a least-squares line through its echoes.

The line smooths the wall, and carries it on ahead, where sound glances off and nothing is heard.
"""

import math

from sonargym.compiled import Points, kernel
from sonargym.plane import clip, scaled, seen_along, size, unit
from sonargym.records import Record, Records
from sonargym.robots.scan import Estimate
from sonargym.tasks.wall.perception.echo_map import Echo
from sonargym.tasks.wall.perception.settings import Wanted

MAX_LINE_POINTS = 32

LEAD_RATE = 0.2  # the weight of each scan in the usual lead

# Metres, at the Nomad's scale:
RIGHT_BONUS = 0.45  # an echo straight to the right counts as this much nearer
ON_LINE = 0.055  # an echo this near to the line belongs to it
FIT_BEHIND = 1.5
FIT_AHEAD = 0.55  # less than a passage's width, or the line would bridge one
SLOPE_PRIOR = 0.055  # the last direction weighs as much as one echo this far along it
STILL_HEARD = 0.055  # a wall with an echo this far ahead of the robot's centre goes on
LEAD_SLACK = 0.12  # so does a wall whose foremost echo is within this of its usual lead
RUN_ON = 1.1  # a wall that goes on is extended this far ahead, at most by its heard length
POINT_SPACING = 0.15


class WallLine(Record):
    at: complex  # m; a point on it
    along: complex  # the direction in which the robot follows it
    back: float  # m along it from `at` to its hindmost echo
    front: float  # m along it from `at` to its foremost echo
    lead: float  # m that the foremost echo is usually ahead of the robot; hardly any on glass
    is_known: bool


@kernel
def fit_wall_line(
    estimate: Estimate, wanted: Wanted, echoes: Records[Echo], line: WallLine
) -> None:
    """Fit the line from the nearest echo on the right, in its last direction if that fits."""
    first = _nearest_on_right(estimate, wanted, echoes)
    if not (line.is_known and _belongs(first, line, wanted)):
        line.along = 1j * first.facing
        line.lead = 2.0 * LEAD_SLACK * wanted.reach
    line.at = first.at
    line.is_known = True
    for _ in range(2):  # the better line gathers more echoes
        count = 0.0
        sum_x = 0.0
        sum_y = 0.0
        sum_xx = 0.0
        sum_xy = 0.0
        line.back = 0.0
        line.front = 0.0
        for echo in echoes:
            seen = seen_along(echo.at - line.at, line.along)
            if -FIT_BEHIND < seen.real / wanted.reach < FIT_AHEAD and _belongs(echo, line, wanted):
                count += 1.0
                sum_x += seen.real
                sum_y += seen.imag
                sum_xx += seen.real * seen.real
                sum_xy += seen.real * seen.imag
                line.back = min(line.back, seen.real)
                line.front = max(line.front, seen.real)
        if count:
            spread = sum_xx - sum_x * sum_x / count + (SLOPE_PRIOR * wanted.reach) ** 2
            slope = (sum_xy - sum_x * sum_y / count) / spread
            line.at += scaled(1j * line.along, (sum_y - slope * sum_x) / count)
            line.along = unit(line.along * complex(1.0, slope))


@kernel
def _nearest_on_right(estimate: Estimate, wanted: Wanted, echoes: Records[Echo]) -> Echo:
    nearest = 0
    least = math.inf
    for index in range(len(echoes)):
        seen = seen_along(echoes[index].at - estimate.at, estimate.facing)
        cost = size(seen) + RIGHT_BONUS * wanted.reach * unit(seen).imag
        if cost < least:
            nearest = index
            least = cost
    return echoes[nearest]


@kernel
def _belongs(echo: Echo, line: WallLine, wanted: Wanted) -> bool:
    return abs(seen_along(echo.at - line.at, line.along).imag) < ON_LINE * wanted.reach


@kernel
def wall_points(
    estimate: Estimate, wanted: Wanted, echoes: Records[Echo], line: WallLine, points: Points
) -> int:
    """Write points on the line, one beside the robot, and the echoes off it; returns how many."""
    spacing = POINT_SPACING * wanted.reach
    beside = seen_along(estimate.at - line.at, line.along).real
    end = line.front
    line.lead += LEAD_RATE * (line.front - beside - line.lead)
    if line.front - beside > min(STILL_HEARD * wanted.reach, line.lead - LEAD_SLACK * wanted.reach):
        end = max(end, beside + min(line.front - line.back, RUN_ON * wanted.reach))
    place = line.back - (line.back - beside) % spacing
    count = 0
    while count < MAX_LINE_POINTS and place < end + spacing:
        points[count] = line.at + scaled(line.along, clip(place, line.back, end))
        place += spacing
        count += 1
    for echo in echoes:
        seen = seen_along(echo.at - line.at, line.along)
        points[count] = echo.at
        count += abs(seen.imag) > 1.5 * ON_LINE * wanted.reach or not line.back <= seen.real <= end
    return count
