"""What a short drive costs in training."""

from sonargym.compiled import Floats, kernel
from sonargym.plane import clip, wrap
from sonargym.tasks.track import COLLISION, ERROR, HEADING, SPEED, STALL, distance_between, pose_in
from sonargym.tasks.wall.progress import PROGRESS_REACH, advance, begin_progress
from sonargym.tasks.wall.state import WallState, distance_and_reference
from sonargym.worlds.circuit import Circuit
from sonargym.worlds.walls import Walls, distance_to_walls

# Metres, at the Nomad's scale:
DRIVE_LENGTH = 16.0  # at top speed
SAFE_CLEARANCE = 0.33

# For each step:
ERROR_COST = 10.0  # per wall distance of error; halved among furniture
BIAS_COST = 6.0  # per wall distance of the signed mean error, which corners all push outwards
SLOWNESS_COST = 4.0  # at rest
JERK_COST = 28.0  # per top speed of change
SWERVE_COST = 0.3  # per top turn rate of change; without it the steering chatters
CLOSENESS_COST = 20.0  # at no clearance
STRAY_COST = 3.0  # while no new circuit has been passed for a while

# For each event:
INTERVENTION_COST = 45.0
LEAVING_COST = 280.0  # for leaving the circuit
FAILURE_COST = 700.0  # for a collision, a stall or an error


@kernel
def drive_steps(state: WallState) -> int:
    """The control periods of a drive in training."""
    return max(round(DRIVE_LENGTH * state.reach / (state.top_speed * state.period)), 1)


@kernel
def drive_cost(
    state: WallState,
    walls: Walls,
    circuit: Circuit,
    track: Floats,
    outcome: int,
    interventions: int,
) -> float:
    """The mean cost of a step. In a timed run, as among furniture, any way round will do.

    Args:
        track: A row of TRACK_COLUMNS for each period.
        outcome: What the episode's `judge` last gave.
        interventions: How often recovery took over.
    """
    has_failed = outcome in (COLLISION, STALL, ERROR)
    cost = INTERVENTION_COST * interventions + FAILURE_COST * has_failed
    error_cost = 0.5 * ERROR_COST if state.is_timed else ERROR_COST
    bias = 0.0
    last_turn = 0.0
    for row in range(1, len(track)):
        now = track[row]
        before = track[row - 1]
        pose = pose_in(now)
        distance, reference = distance_and_reference(state, walls, pose)
        error = clip((distance - reference) / state.wall_distance, -1.0, 1.0)
        safe = clip(reference, 0.5 * SAFE_CLEARANCE * state.body, SAFE_CLEARANCE * state.body)
        clearance = distance_to_walls(walls, pose.x, pose.y) - state.radius
        turn = wrap(now[HEADING] - before[HEADING]) / (state.max_turn_rate * state.period)
        cost += (
            error_cost * abs(error)
            + SLOWNESS_COST * (1.0 - now[SPEED] / state.top_speed)
            + JERK_COST * abs(now[SPEED] - before[SPEED]) / state.top_speed
            + SWERVE_COST * abs(turn - last_turn)
            + CLOSENESS_COST * max(1.0 - clearance / safe, 0.0) ** 2
        )
        bias += error
        last_turn = turn
    if not state.is_timed:
        cost += BIAS_COST * abs(bias) + _straying_cost(state, circuit, track)
    return cost / (drive_steps(state) if has_failed else len(track) - 1)


@kernel
def _straying_cost(state: WallState, circuit: Circuit, track: Floats) -> float:
    allowed = PROGRESS_REACH * state.reach
    begin_progress(state, circuit, pose_in(track[0]))
    cost = 0.0
    stray = 0.0  # m driven since new circuit was passed
    has_left = False
    for row in range(1, len(track)):
        stray += distance_between(track[row], track[row - 1])
        if advance(state, circuit, pose_in(track[row])) > 0.0:
            stray = 0.0
        cost += STRAY_COST * (stray > allowed)
        has_left |= stray > 2.0 * allowed
    return cost + LEAVING_COST * has_left
