"""The flat stretch of wall beside the robot: a line through its spots.

It smooths the wall, tells ghost echoes from real ones, and says how far the wall may run on unheard.
"""

import math

from sonargym.compiled import Record, kernel, layout
from sonargym.controllers.perception.scan import Scan
from sonargym.controllers.perception.spots import PLACES, drop_spot
from sonargym.plane import clip, scaled, seen_along, unit

# A line through `at`. The robot drives `along` it, on its left, and places on it are measured that way.
# Its spots lie from `back` to `front`. `silent_at` is the nearest place beyond that didn't echo when it should have,
# and `widest` is the sine of the largest incidence at which it has echoed. The robot has `followed` it so far.
FLAT = layout("back front silent_at widest followed angle_variance", "is_known", at="c16", along="c16")

GATE = 2.2  # standard deviations from the line
NEW_ANGLE, KEPT_ANGLE = 0.18, 0.06  # rad of standard deviation, of a first direction and of the last step's
BEND = 0.007  # m per m² that a wall may curve, so that near spots count for more
MIN_FACING = 0.6  # the cosine of the widest incidence of a spot that belongs to it
SURE_ECHO, WIDEST_ECHO = math.sin(math.radians(4.0)), 0.4  # even glass echoes within the first
ON_WALL_GAIN = 15.0  # support, to a place of a new spot that is on the line
# Metres, at the Nomad's scale:
FIT_REACHES, FIT_AHEAD = (0.3, 0.7, 1.5), 0.78  # from the first spot; ahead, less than a passage's width
SAME_LINE = 0.065
HIDDEN, LONG_HIDDEN = 0.14, 0.25  # a new spot, or an old one, this far behind the wall is a ghost
GUIDE = 1.3  # past its end, the line still places new spots, such as that of a gap's far side
SHADE = 0.45  # and it hides them this far past its front
END_MARGIN = 0.13


@kernel
def fit_flat(scan: Scan, spots: Record, seed: Record, flat: Record) -> None:
    """Grow a line from a spot by least squares, starting in the last line's direction if the spot is on that."""
    frame = scan.frame
    is_same = flat.is_known and abs(seen_along(seed.at - flat.at, flat.along).imag) < SAME_LINE * frame.body_scale
    is_same = is_same and -seen_along(seed.facing, flat.along).imag > MIN_FACING
    if not is_same:
        flat.along, flat.widest, flat.followed = 1j * seed.facing, SURE_ECHO, 0.0
    flat.followed += abs(frame.speed) * frame.period
    prior = (KEPT_ANGLE if is_same else NEW_ANGLE) ** 2
    offset = slope = centre = flat.back = flat.front = 0.0
    flat.angle_variance, offset_variance = prior, seed.variance
    for reach in FIT_REACHES:
        total = moment = inertia = height = product = back = front = 0.0
        for index in range(spots.count):
            spot = spots.kept[index]
            place, facing = seen_along(spot.at - seed.at, flat.along), seen_along(spot.facing, flat.along)
            if not -reach < place.real / frame.reach_scale < min(reach, FIT_AHEAD) or -facing.imag < MIN_FACING:
                continue
            variance = spot.variance + (spot.doubt * facing.real) ** 2
            expected = variance + offset_variance + flat.angle_variance * (place.real - centre) ** 2
            if (place.imag - offset - slope * place.real) ** 2 < GATE * GATE * expected:
                weight = 1.0 / (variance + (BEND * place.real**2 / frame.reach_scale) ** 2)
                total, moment, inertia = total + weight, moment + weight * place.real, inertia + weight * place.real**2
                height, product = height + weight * place.imag, product + weight * place.real * place.imag
                back, front = min(back, place.real), max(front, place.real)
        if total == 0.0 or (reach > FIT_REACHES[0] and back == flat.back and front == flat.front):
            break
        centre, offset_variance = moment / total, 1.0 / total
        flat.angle_variance = 1.0 / (inertia - moment * centre + 1.0 / prior)
        slope = (product - centre * height) * flat.angle_variance
        offset, flat.back, flat.front = height / total - slope * centre, back, front
    flat.at, flat.is_known = seed.at + scaled(1j * flat.along, offset), True
    flat.along = unit(flat.along * complex(1.0, slope))
    _listen_for_end(scan, flat)


@kernel
def _listen_for_end(scan: Scan, flat: Record) -> None:
    frame, echoes = scan
    flat.silent_at = math.inf
    for sensor in range(len(echoes)):
        echo = echoes[sensor]
        origin = seen_along(complex(echo.x, echo.y) - flat.at, flat.along)
        axis = seen_along(complex(echo.ux, echo.uy), flat.along)
        if axis.imag > -0.5 or origin.imag <= 0.0:
            continue
        middle, spread = axis.real * frame.cone_cos, -axis.imag * frame.cone_sin
        sine = clip(0.0, middle - spread, middle + spread)  # of the cone's ray that is nearest to the normal
        expected = origin.imag / math.sqrt(1.0 - sine * sine)
        place = origin.real + expected * sine
        variance = 2.0 * frame.noise_floor + (frame.noise * expected) ** 2 + flat.angle_variance * place**2
        if (echo.range - expected) ** 2 < 9.0 * variance:
            flat.widest = clip(sine - 2.0 * math.sqrt(flat.angle_variance), flat.widest, WIDEST_ECHO)
        elif echo.range > expected and abs(sine) <= flat.widest and place > flat.front - END_MARGIN * frame.body_scale:
            flat.silent_at = min(flat.silent_at, place)


@kernel
def weigh_by_flat(frame: Record, flat: Record, draft: Record) -> bool:
    """Favour the places of a new spot that are on the wall; returns False if they are all hidden behind it."""
    sensor, is_hidden = seen_along(draft.origin - flat.at, flat.along), True
    if not flat.is_known or sensor.imag <= 0.0:
        return True
    guided = min(flat.silent_at, flat.front) + GUIDE * frame.body_scale
    shaded = min(flat.silent_at, flat.front + SHADE * min(flat.front - flat.back, frame.reach_scale))
    for k in range(PLACES):
        ray = seen_along(complex(draft.ux[k], draft.uy[k]), flat.along)
        place = sensor + scaled(ray, draft.range)
        variance = draft.variance * ray.imag**2 + (ray.real * draft.half_arc / PLACES) ** 2
        variance += flat.angle_variance * place.real**2 + frame.noise_floor
        if flat.back < place.real < guided:
            draft.support[k] *= 1.0 + ON_WALL_GAIN * max(1.0 - place.imag**2 / (4.0 * variance), 0.0)
        is_hidden &= place.imag < -HIDDEN * frame.body_scale and flat.back < _crossing(sensor, place) < shaded
    return not is_hidden


@kernel
def drop_ghosts(frame: Record, flat: Record, spots: Record) -> None:
    """Forget the spots that turn out to have been heard through the wall, for their echoes bounced off it."""
    for index in range(spots.count - 1, -1, -1):
        spot = spots.kept[index]
        place, sensor = seen_along(spot.at - flat.at, flat.along), seen_along(spot.origin - flat.at, flat.along)
        is_behind = sensor.imag > 0.0 and place.imag < -LONG_HIDDEN * frame.body_scale
        if is_behind and flat.back < _crossing(sensor, place) < flat.front:
            drop_spot(spots, index)


@kernel
def _crossing(sensor: complex, place: complex) -> float:
    """Where the ray between two points crosses the real axis."""
    return sensor.real + (place.real - sensor.real) * sensor.imag / (sensor.imag - place.imag)
