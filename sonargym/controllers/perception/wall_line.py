"""The wall beside the robot, as a least-squares line through its echoes.

The line smooths the wall, and carries it on ahead, where sound glances off and nothing is heard.
"""

import math

from sonargym.compiled import Floats, Record, Records, kernel, layout
from sonargym.plane import clip, scaled, seen_along, size, unit

# The robot drives `along` a line through `at`. Its echoes lie from `back` to `front` of there (m).
# `lead` is how far ahead of the robot the foremost one usually is: hardly at all on glass.
WALL_LINE = layout("back front lead", "is_known", at="c16", along="c16")
MAX_LINE_POINTS = 32

LEAD_RATE = 0.2  # the weight of each scan in the usual lead

# Metres, at the Nomad's scale:
RIGHT_BONUS = (
    0.45  # an echo straight to the right counts as this much nearer, and one to the left farther
)
ON_LINE = 0.055
FIT_BEHIND = 1.5
FIT_AHEAD = 0.55  # less than a passage's width, or the line would bridge one
SLOPE_PRIOR = 0.055  # the last direction weighs as much as one echo this far along it
STILL_HEARD = (
    0.055  # the wall goes on while its foremost echo is this far ahead of the robot's centre,
)
LEAD_SLACK = 0.12  # or within this of its usual lead
RUN_ON = 1.1  # ahead of the robot, but no farther than it has been heard
POINT_SPACING = 0.15


@kernel
def fit_wall_line(estimate: Record, scale: Record, echoes: Records, line: Record) -> None:
    """Fit the line from the nearest echo on the right, in its last direction if that echo is on it."""
    first = _nearest_on_right(estimate, scale, echoes)
    if not (line.is_known and _belongs(first, line, scale)):
        line.along = 1j * first.facing
        line.lead = 2.0 * LEAD_SLACK * scale.reach
    line.at = first.at
    line.is_known = True
    for _ in range(2):  # the better line gathers more echoes
        count = sum_x = sum_y = sum_xx = sum_xy = line.back = line.front = 0.0
        for echo in echoes:
            seen = seen_along(echo.at - line.at, line.along)
            if -FIT_BEHIND < seen.real / scale.reach < FIT_AHEAD and _belongs(echo, line, scale):
                count += 1.0
                sum_x += seen.real
                sum_y += seen.imag
                sum_xx += seen.real * seen.real
                sum_xy += seen.real * seen.imag
                line.back = min(line.back, seen.real)
                line.front = max(line.front, seen.real)
        if count:
            spread = sum_xx - sum_x * sum_x / count + (SLOPE_PRIOR * scale.reach) ** 2
            slope = (sum_xy - sum_x * sum_y / count) / spread
            line.at += scaled(1j * line.along, (sum_y - slope * sum_x) / count)
            line.along = unit(line.along * complex(1.0, slope))


@kernel
def _nearest_on_right(estimate: Record, scale: Record, echoes: Records) -> Record:
    nearest = 0
    least = math.inf
    for index in range(len(echoes)):
        seen = seen_along(echoes[index].at - estimate.at, estimate.facing)
        cost = size(seen) + RIGHT_BONUS * scale.reach * unit(seen).imag
        if cost < least:
            nearest = index
            least = cost
    return echoes[nearest]


@kernel
def _belongs(echo: Record, line: Record, scale: Record) -> bool:
    return abs(seen_along(echo.at - line.at, line.along).imag) < ON_LINE * scale.reach


@kernel
def wall_points(
    estimate: Record, scale: Record, echoes: Records, line: Record, points: Floats
) -> int:
    """Write points along the line, one of them beside the robot, and the echoes off it; returns how many."""
    spacing = POINT_SPACING * scale.reach
    beside = seen_along(estimate.at - line.at, line.along).real
    end = line.front
    line.lead += LEAD_RATE * (line.front - beside - line.lead)
    if line.front - beside > min(STILL_HEARD * scale.reach, line.lead - LEAD_SLACK * scale.reach):
        end = max(end, beside + min(line.front - line.back, RUN_ON * scale.reach))
    place = line.back - (line.back - beside) % spacing
    count = 0
    while count < MAX_LINE_POINTS and place < end + spacing:
        points[count] = line.at + scaled(line.along, clip(place, line.back, end))
        place += spacing
        count += 1
    for echo in echoes:
        seen = seen_along(echo.at - line.at, line.along)
        points[count] = echo.at
        count += abs(seen.imag) > 1.5 * ON_LINE * scale.reach or not line.back <= seen.real <= end
    return count
