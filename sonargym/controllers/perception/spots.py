"""A local map of spots: one for each echo, placed along its arc by what the other readings say.

An echo comes from somewhere on an arc across its cone, and a spot keeps a few places on that arc. A place gains
support when another echo's arc crosses it. It loses weight when a cone passes it in silence, but only as far as
that cone looks the same way as the one that heard it: from elsewhere, a smooth surface would be silent anyway.

Points and directions are complex numbers, x + iy.
"""

import math

import numpy as np

from sonargym.compiled import Record, Records, kernel, layout, simd_kernel
from sonargym.controllers.perception.scan import Scan
from sonargym.plane import clip, scaled, seen_along, squared, unit

MAX_SPOTS, PLACES = 128, 8
_EACH = ("f8", PLACES)
# An echo of that `range` and `variance`, from a sensor at `origin`. Its places lie along (ux, uy), each with its
# `support` and the share of it that silence has `spared`. Their mean is `at`, along `facing`, give or take `doubt`.
# `crossed` and `across` are scratch: the weight of each place on another's arc, and where, from -1 to 1.
SPOT = layout(
    "range variance half_arc doubt",
    "",
    **dict.fromkeys(("origin", "axis", "at", "facing"), "c16"),
    **dict.fromkeys(("ux", "uy", "support", "spared", "crossed", "across"), _EACH),
)
SPOTS = layout(ints="count", kept=(SPOT, MAX_SPOTS), fan=("c16", PLACES))

GATE, SILENT_GATE = 2.3, 3.5  # standard deviations: arcs cross within the first, and a cone is silent past the second
CROSSED_GAIN, LENT_GAIN = 3.0, 15.0  # support, to an old place and to a new one, where their arcs cross
EDGE_GAIN, SAME_SURFACE = 10.0, 1.7  # support to a cone's edge, if the sensor beside it reads less, within this ratio
NEAR_MISS, FAR_MISS = 0.4, 0.7  # the least that one silence spares, at the sensor and at the horizon
WEAR = 0.92  # and the most, so that what has moved away is forgotten at last
REFUTED = 0.012  # a spot is dropped once no more than this is spared
MUCH_SURER = 0.3  # an old spot with under this share of a new one's variance stays in its place
# Metres, at the Nomad's scale:
SAME_SPOT = 0.08
PASSED = 0.8  # spots that are farther behind the robot are left as they are
MAP_AHEAD, MAP_RADIUS = 1.0, 3.8  # spots are kept in a disc, whose centre is ahead of the robot


def cone_fan(scan: Scan) -> np.ndarray:
    """The turn from a cone's axis to each place."""
    return np.exp(1j * math.asin(scan.frame["cone_sin"]) * np.linspace(-1, 1, PLACES))


@kernel
def is_news(frame: Record, echo: Record) -> bool:
    """Whether an echo makes a spot. Those ahead do from farther off, since they may fall silent nearer to."""
    ahead = echo.ux * frame.cos + echo.uy * frame.sin
    return echo.fresh and echo.range < min(frame.horizon * (0.7 + 0.8 * max(ahead, 0.0) ** 2), 0.999 * frame.max_range)


@kernel
def weigh_spots(scan: Scan, spots: Record, drafts: Records) -> None:
    """Draft a spot for each new echo, and let the scan and the old spots weigh each other's places."""
    frame, echoes = scan
    for sensor in range(len(echoes)):
        if is_news(frame, echoes[sensor]):
            _draft(scan, sensor, spots.fan, drafts[sensor])
    robot, heading = complex(frame.x, frame.y), complex(frame.cos, frame.sin)
    for index in range(spots.count - 1, -1, -1):
        spot = spots.kept[index]
        seen = scaled(seen_along(spot.at - robot, heading), 1.0 / frame.reach_scale)
        is_gone = squared(seen - MAP_AHEAD) > MAP_RADIUS**2 or squared(spot.at - robot) < (0.9 * frame.radius) ** 2
        if is_gone or (seen.real > -PASSED and _is_refuted(scan, drafts, spot)):
            drop_spot(spots, index)


@kernel
def _is_refuted(scan: Scan, drafts: Records, spot: Record) -> bool:
    """Weigh a spot by each sensor whose cone reaches it, and move it accordingly."""
    frame, echoes = scan
    middle = spot.origin + scaled(spot.axis, spot.range)
    for sensor in range(len(echoes)):
        echo = echoes[sensor]
        seen = seen_along(middle - complex(echo.x, echo.y), complex(echo.ux, echo.uy))
        is_in_cone = abs(seen.imag) * frame.cone_cos - seen.real * frame.cone_sin < spot.half_arc
        if is_in_cone & (echo.fresh > 0) & (seen.real < 1.05 * echo.range + spot.half_arc):
            _weigh(frame, echo, drafts[sensor], spot)
    return _locate(spot) < REFUTED


@kernel
def keep_draft(frame: Record, spots: Record, draft: Record) -> None:
    """Put a draft on the map, in place of any spots there, or else of the farthest if the map is full."""
    kept, robot = spots.kept, complex(frame.x, frame.y)
    _locate(draft)
    for index in range(spots.count - 1, -1, -1):
        if squared(kept[index].at - draft.at) < (SAME_SPOT * frame.body_scale) ** 2:
            if kept[index].variance + kept[index].doubt ** 2 < MUCH_SURER * (draft.variance + draft.doubt**2):
                return
            drop_spot(spots, index)
    if spots.count == MAX_SPOTS:
        farthest = 0
        for index in range(MAX_SPOTS):
            if squared(kept[index].at - robot) > squared(kept[farthest].at - robot):
                farthest = index
        drop_spot(spots, farthest)
    kept[spots.count] = draft
    spots.count += 1


@kernel
def drop_spot(spots: Record, index: int) -> None:
    """The last spot takes its place, so a loop that drops spots runs backwards."""
    spots.count -= 1
    spots.kept[index] = spots.kept[spots.count]


@kernel
def _draft(scan: Scan, sensor: int, fan: np.ndarray, draft: Record) -> None:
    frame, echoes = scan
    echo = echoes[sensor]
    draft.origin, draft.axis = complex(echo.x, echo.y), complex(echo.ux, echo.uy)
    draft.range, draft.variance, draft.half_arc = echo.range, echo.variance, echo.range * frame.cone_sin
    for k in range(PLACES):
        ray = draft.axis * fan[k]
        draft.ux[k], draft.uy[k], draft.support[k], draft.spared[k] = ray.real, ray.imag, 1.0, 1.0
    for index in range(len(echoes)):  # a surface echoes along whichever ray of a cone is nearest to its normal
        other = echoes[index]
        if other.range < echo.range < SAME_SURFACE * other.range + 0.4 * frame.radius:
            turn = seen_along(complex(other.ux, other.uy), draft.axis)
            if turn.real > 0.0 and 0.0 < abs(turn.imag) < 2.5 * frame.cone_sin:
                draft.support[PLACES - 1 if turn.imag > 0.0 else 0] += EDGE_GAIN


@simd_kernel
def _weigh(frame: Record, echo: Record, draft: Record, spot: Record) -> None:
    """What one reading says of a spot's places, and they of its draft's. The first loop has no branches."""
    deviation = math.sqrt(spot.variance + min(echo.variance, 2.0 * spot.variance))
    offset, reach, reading, ux, uy = spot.origin - complex(echo.x, echo.y), spot.range, echo.range, echo.ux, echo.uy
    cone, blur, horizon, news = frame.cone_sin, spot.half_arc / (PLACES - 1), frame.horizon, 1.0 * is_news(frame, echo)
    crossings = 0.0
    for k in range(PLACES):
        x, y = offset.real + reach * spot.ux[k], offset.imag + reach * spot.uy[k]
        distance = math.sqrt(x * x + y * y) + 1e-9
        across, is_ahead = (y * ux - x * uy) / distance, x * ux + y * uy > 0.0
        is_crossed = is_ahead & (abs(across) < cone + blur / distance) & (abs(distance - reading) < GATE * deviation)
        is_missed = is_ahead & (abs(across) < 1.04 * cone) & (distance < reading - SILENT_GATE * deviation)
        is_missed &= x * spot.ux[k] + y * spot.uy[k] > 0.0
        parallax, spared = abs(y * spot.ux[k] - x * spot.uy[k]) / distance, spot.spared[k]
        least = (NEAR_MISS + (FAR_MISS - NEAR_MISS) * distance / horizon) * spared
        crossing = news if is_crossed else 0.0
        spot.crossed[k], spot.across[k] = crossing * spot.support[k] * spared, across / cone
        spot.spared[k] = WEAR * min(max(parallax, least), spared) if is_missed else spared
        spot.support[k] *= 1.0 + crossing * (CROSSED_GAIN - 1.0)
        crossings += crossing
    for k in range(PLACES if crossings else 0):
        place = int((clip(spot.across[k], -1.0, 1.0) + 1.0) * (PLACES - 1) / 2 + 0.5)
        draft.support[place] += LENT_GAIN * spot.crossed[k]


@simd_kernel
def _locate(spot: Record) -> float:
    """Put a spot at the mean of its places; returns the share of their support that silence has spared."""
    support = weight = x = y = 0.0
    for k in range(PLACES):
        share = spot.support[k] * spot.spared[k]
        support, weight = support + spot.support[k], weight + share
        x, y = x + share * spot.ux[k], y + share * spot.uy[k]
    for k in range(PLACES):
        spot.support[k] = max(spot.support[k] / support, 1e-9)
    spot.facing = unit(complex(x, y))
    spot.at = spot.origin + scaled(spot.facing, spot.range)
    spot.doubt = spot.range * math.sqrt(max(1.0 - (x * x + y * y) / weight**2, 0.0))
    return weight / support
