"""What both perceptions start from and end with: echoes placed by odometry, and a view of the wall.

Everything here is in the odometry's frame, mirrored if need be so that the wall is on the right.
"""

import math
from typing import NamedTuple

import numpy as np

from sonargym.compiled import Floats, Record, Records, kernel, layout, new_record
from sonargym.controllers.observation import FORWARD, LEFTWARD, MOTION_FIELDS, SPEED, TURN
from sonargym.controllers.setup import WallSetup
from sonargym.plane import Pose, between, clip, compose, length, nearest_on_segment

HORIZON = 2.3  # m at the Nomad's scale; echoes from farther off are too vague to use
PREFER_AHEAD = 0.2  # an echo ahead counts as this much nearer, so that two walls can't share the choice
ROUGHNESS = 0.004  # m at the Nomad's scale, of a wall that counts as flat
MIN_CONE_DEG = 3.0  # a narrower beam would never pass through an old echo, to show that it is gone
MARGIN = 0.05  # m at the Nomad's scale, round the hull

FRAME = layout(
    "mirror radius wall_distance top_speed acceleration period body_scale reach_scale turn_time_scale "
    "horizon min_range max_range cone_cos cone_sin noise noise_floor "
    "x y heading cos sin turning_cos turning_sin speed",
    "steps",
)
# A sensor's mount, and its latest range with where it was measured from. Only `fresh` ones are news.
ECHO = layout("mount_x mount_y mount_cos mount_sin x y ux uy range variance age", "fresh")
# Distances are from the hull. `angle` is positive towards the wall, and 0 when parallel to it.
# `room` is how far the robot can drive on, to a thing that is `blocker` metres to the left of its path.
# `toward` is the bearing of the nearest echo.
VIEW = layout("right left angle room blocker toward", "found")


class Piece(NamedTuple):
    """A segment, relative to some point."""

    x0: float
    y0: float
    x1: float
    y1: float


class Scan(NamedTuple):
    frame: Record
    echoes: Records


def build_scan(setup: WallSetup) -> Scan:
    robot, sonar = setup.robot, setup.robot.sonar
    half_cone = math.radians(max(sonar.cone_deg, MIN_CONE_DEG) / 2)
    frame = new_record(
        FRAME,
        mirror=setup.mirror,
        radius=robot.radius,
        wall_distance=setup.wall_distance,
        top_speed=setup.top_speed,
        acceleration=robot.max_acceleration,
        period=robot.period,
        body_scale=setup.scale.body,
        reach_scale=setup.scale.reach,
        turn_time_scale=45.0 / robot.max_turn_rate_deg,
        horizon=min(HORIZON * setup.scale.reach, 0.999 * sonar.max_range),
        min_range=1.001 * sonar.min_range,
        max_range=sonar.max_range,
        cone_cos=math.cos(half_cone),
        cone_sin=math.sin(half_cone),
        noise=sonar.noise,
        noise_floor=sonar.resolution**2 / 12 + (ROUGHNESS * setup.scale.body) ** 2,
    )
    x, y, angle = robot.mounts.T
    echoes = np.zeros(len(x), ECHO)
    echoes["mount_x"], echoes["mount_y"] = x, setup.mirror * y
    echoes["mount_cos"], echoes["mount_sin"] = np.cos(angle), setup.mirror * np.sin(angle)
    return Scan(frame, echoes)


@kernel
def take_scan(scan: Scan, observation: Floats) -> None:
    """Advance the pose by the observation's odometry, and place each range where it was measured."""
    frame, echoes = scan
    sensors = len(echoes)
    timed = len(observation) > sensors + MOTION_FIELDS
    step = Pose(
        1.0 * observation[sensors + FORWARD],
        frame.mirror * observation[sensors + LEFTWARD],
        frame.mirror * observation[sensors + TURN],
    )
    before = Pose(frame.x, frame.y, frame.heading)
    pose = now = compose(before, step)
    frame.x, frame.y, frame.heading = now
    frame.speed = observation[sensors + SPEED]
    cos, sin, placed_age = math.cos(now.heading), math.sin(now.heading), 0.0
    frame.cos, frame.sin = cos, sin
    turning = now.heading + step.heading * frame.speed / frame.top_speed
    frame.turning_cos, frame.turning_sin = math.cos(turning), math.sin(turning)
    for sensor in range(sensors):
        echo = echoes[sensor]
        age = 1.0 * observation[sensors + MOTION_FIELDS + sensor] if timed else 0.0
        echo.fresh = frame.steps == 0 or age < echo.age + 0.5 * frame.period  # else it only grew older
        echo.fresh |= age < 0.999 * frame.period
        echo.age = age
        if echo.fresh:
            if age != placed_age:
                pose, placed_age = between(now, before, min(age / frame.period, 3.0)), age
                cos, sin = math.cos(pose.heading), math.sin(pose.heading)
            echo.x = pose.x + cos * echo.mount_x - sin * echo.mount_y
            echo.y = pose.y + sin * echo.mount_x + cos * echo.mount_y
            echo.ux = cos * echo.mount_cos - sin * echo.mount_sin
            echo.uy = sin * echo.mount_cos + cos * echo.mount_sin
            echo.range = observation[sensor]
            echo.variance = frame.noise_floor + (frame.noise * echo.range) ** 2
            if echo.range < frame.min_range:  # the least reading only says "no farther than this"
                echo.range, echo.variance = 0.6 * frame.min_range, frame.noise_floor + (0.25 * frame.min_range) ** 2
    frame.steps += 1


@kernel
def begin_view(scan: Scan, view: Record) -> None:
    """The view of a robot that knows of no wall: its latest echoes are in its way, and the nearest is `toward`."""
    frame, echoes = scan
    view.right = view.left = view.room = frame.max_range
    view.angle = view.toward = view.blocker = 0.0
    nearest = math.inf
    view.found = False
    for sensor in range(len(echoes)):
        echo = echoes[sensor]
        ahead = echo.ux * frame.cos + echo.uy * frame.sin
        if echo.range < 0.999 * frame.max_range and echo.range * (1.0 - PREFER_AHEAD * ahead) < nearest:
            nearest = echo.range * (1.0 - PREFER_AHEAD * ahead)
            view.toward = math.atan2(echo.uy * frame.cos - echo.ux * frame.sin, ahead)
        if not echo.fresh or echo.range >= frame.horizon:
            continue
        x, y = echo.x - frame.x, echo.y - frame.y
        if echo.range < frame.min_range:  # it may be anywhere across the cone, and all but touching
            x, y = x + 0.2 * frame.min_range * echo.ux, y + 0.2 * frame.min_range * echo.uy
            across = frame.radius * frame.cone_sin
            limit_room(
                frame,
                view,
                Piece(x - across * echo.uy, y + across * echo.ux, x + across * echo.uy, y - across * echo.ux),
            )
        else:
            x, y = x + echo.range * echo.ux, y + echo.range * echo.uy
            limit_room(frame, view, Piece(x, y, x, y))


@kernel
def limit_room(frame: Record, view: Record, piece: Piece) -> None:
    """Shorten `view.room` if driving on, straight or turning as now, brings the hull near a piece."""
    _limit_room(frame, view, piece, frame.cos, frame.sin)
    _limit_room(frame, view, piece, frame.turning_cos, frame.turning_sin)


@kernel
def _limit_room(frame: Record, view: Record, piece: Piece, cos: float, sin: float) -> None:
    x0, y0 = piece.x0 * cos + piece.y0 * sin, piece.y0 * cos - piece.x0 * sin
    x1, y1 = piece.x1 * cos + piece.y1 * sin, piece.y1 * cos - piece.x1 * sin
    reach = min(frame.radius + MARGIN * frame.body_scale, 0.999 * length(*nearest_on_segment(x0, y0, x1, y1)))
    low, high = max(min(y0, y1), -reach), min(max(y0, y1), reach)
    if low > high:
        return
    if y0 == y1:
        x, y = min(x0, x1), y0
    else:  # the hull first touches where its rim is parallel to the piece, or else at an end
        slope = (x1 - x0) / (y1 - y0)
        y = clip(-reach * slope / length(1.0, slope), low, high)
        x = x0 + slope * (y - y0)
    room = x - math.sqrt(reach * reach - y * y)
    if x > 0.0 and room < view.room:
        view.room, view.blocker = room, y
