"""Wall following in one world: its reward, how a run ends, and what it costs."""

from typing import NamedTuple

from sonargym.compiled import Floats, kernel, kernel_methods
from sonargym.plane import Pose
from sonargym.records import Records
from sonargym.tasks.protocols import COLLISION_PENALTY
from sonargym.tasks.track import COLLISION, COMPLETED, RUNNING, STALL, TIMEOUT, distance_between
from sonargym.tasks.wall.cost import drive_cost
from sonargym.tasks.wall.following import Passed, follows_wall
from sonargym.tasks.wall.laps import has_stalled, is_lap
from sonargym.tasks.wall.progress import advance, begin_progress
from sonargym.tasks.wall.state import WallState, distance_and_reference
from sonargym.worlds.circuit import Circuit
from sonargym.worlds.walls import Walls


@kernel_methods
class WallEpisode(NamedTuple):
    """See `Episode`."""

    walls: Walls
    step_limit: int
    state: WallState
    circuit: Circuit
    passed: Records[Passed]  # scratch, for a timed run

    @kernel
    def begin(self, start: Pose, odometry: Pose) -> None:
        self.state.driven = 0.0
        begin_progress(self.state, self.circuit, start)

    @kernel
    def observe(self, odometry: Pose, observation: Floats) -> None:
        """The task has no fields of its own."""

    @kernel
    def reward(self, pose: Pose, time: float, bumped: bool) -> tuple[float, bool]:
        state = self.state
        progress = advance(state, self.circuit, pose) / (state.top_speed * state.period)
        distance, reference = distance_and_reference(state, self.walls, pose)
        closeness = max(0.0, 1.0 - abs(distance - reference) / state.wall_distance)
        return progress * (1.0 + closeness) / 2.0 - COLLISION_PENALTY * bumped, False

    @kernel
    def reward_on_robot(self, odometry: Pose, bumped: bool) -> tuple[float, bool]:
        return -COLLISION_PENALTY * bumped, False

    @kernel
    def judge(self, track: Floats, bumped: bool) -> int:
        state = self.state
        state.driven += distance_between(track[-1], track[-2])
        if bumped:
            return COLLISION
        if not state.is_timed and is_lap(state, self.circuit, track):
            return COMPLETED
        if has_stalled(state, track):
            return STALL
        if len(track) <= self.step_limit:
            return RUNNING
        if state.is_timed and follows_wall(state, self.walls, track, self.passed):
            return COMPLETED
        return TIMEOUT

    @kernel
    def cost(self, track: Floats, outcome: int, interventions: int) -> float:
        return drive_cost(self.state, self.walls, self.circuit, track, outcome, interventions)
