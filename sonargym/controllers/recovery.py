"""What the rules can't do: find a wall, turn round, and set off where no rule says to.

Recovery steers for the lane by itself until the robot is under way along it, and counts each time.
"""

import math

from sonargym.compiled import Record, kernel, layout, new_record
from sonargym.controllers.perception.senses import Senses
from sonargym.controllers.setup import WallSetup

# `pivot` is the direction of a turn on the spot, or 0, and `turned` how far it has got (rad).
# `driven` is the distance since the last such turn (m).
RECOVERY = layout("turn_step pivot turned driven", "is_enabled is_active interventions")

LOST = 2.9  # wall distances
FOUND = 1.5
ASKEW = math.radians(46.0)  # for a robot that stands
ALIGNED = math.radians(23.0)
LONGEST_PIVOT = math.radians(270.0)
PUSH_OFF = 0.75  # radii to drive after a turn on the spot, or the filter and recovery could turn to and fro
STANDING = 0.16  # of the top speed
SETTING_OFF = 0.1  # of the top acceleration: the least that the rules must give a robot that stands
STEERING_GAIN = 0.7  # of the error in heading, in one period


def build_recovery(setup: WallSetup, is_enabled: bool) -> Record:
    robot = setup.robot
    return new_record(RECOVERY, turn_step=robot.max_turn_rate * robot.period, is_enabled=is_enabled)


@kernel
def reset_recovery(state: Record) -> None:
    state.is_active = state.interventions = 0
    state.pivot = state.turned = 0.0
    state.driven = math.inf


@kernel
def recover(state: Record, senses: Senses, acceleration: float, turn: float) -> tuple[float, float]:
    """The action to take, given the one that the rules chose."""
    frame = senses.scan.frame
    scale = senses.state[0].scale
    view = senses.state[0].wall
    distance = view.right / scale.wall_distance
    is_standing = frame.speed < STANDING * scale.top_speed
    state.driven += frame.speed * frame.period
    is_pushing_off = state.driven < PUSH_OFF * frame.radius
    is_stuck = is_standing and (abs(view.angle) > ASKEW or acceleration < SETTING_OFF)
    if state.is_active:
        state.is_active = distance > FOUND or is_standing or is_pushing_off
    elif state.is_enabled and (distance > LOST or is_stuck):
        state.is_active = True
        state.interventions += 1
    if not state.is_active:
        return acceleration, turn

    error = view.angle - math.atan2(view.right - scale.wall_distance, scale.offset) if view.found else 0.0
    turn = min(STEERING_GAIN * abs(error) / state.turn_step, 1.0)
    if abs(error) < ALIGNED or state.turned > LONGEST_PIVOT:
        state.pivot = state.turned = 0.0
    elif abs(error) > ASKEW and not (state.pivot or is_pushing_off):
        state.pivot = math.copysign(1.0, error)  # and keep to it, as the wall on its right changes
    if state.pivot:
        state.turned += turn * state.turn_step
        state.driven = 0.0
        return -1.0, state.pivot * turn
    return 1.0, math.copysign(turn, error) if abs(error) <= ASKEW else 0.0
