"""Following a walker in one world: the reward, how a run ends, and its cost."""

from typing import NamedTuple

from sonargym.compiled import Floats, kernel, kernel_methods
from sonargym.plane import Pose, length
from sonargym.records import Record
from sonargym.tasks.protocols import COLLISION_PENALTY
from sonargym.tasks.track import COLLISION, COMPLETED, RUNNING, SPEED, TIME, TIMEOUT, X, Y
from sonargym.worlds.movers import disc_at
from sonargym.worlds.walls import Walls

LOST = 3.0  # wanted gaps; a run in which the walker gets this far away is a time-out
JERK_COST = 0.5  # in training, per top speed of change
FAILURE_COST = 2.0


class TargetConstants(Record):
    radius: float  # m
    gap: float  # m from the hull to the walker, as it should be
    top_speed: float  # m/s


@kernel_methods
class TargetEpisode(NamedTuple):
    """See `Episode`. The walker is the world's first mover."""

    walls: Walls
    step_limit: int
    constants: TargetConstants

    @kernel
    def begin(self, start: Pose, odometry: Pose) -> None:
        """A run leaves nothing behind."""

    @kernel
    def observe(self, odometry: Pose, observation: Floats) -> None:
        """The robot has to find the walker in its ranges."""

    @kernel
    def reward(self, pose: Pose, time: float, bumped: bool) -> tuple[float, bool]:
        error = abs(self.gap_at(pose.x, pose.y, time) / self.constants.gap - 1.0)
        return max(1.0 - error, 0.0) - COLLISION_PENALTY * bumped, False

    @kernel
    def reward_on_robot(self, odometry: Pose, bumped: bool) -> tuple[float, bool]:
        return -COLLISION_PENALTY * bumped, False

    @kernel
    def judge(self, track: Floats, bumped: bool) -> int:
        if bumped:
            return COLLISION
        if self.gap_at(track[-1, X], track[-1, Y], track[-1, TIME]) > LOST * self.constants.gap:
            return TIMEOUT
        return RUNNING if len(track) <= self.step_limit else COMPLETED

    @kernel
    def cost(self, track: Floats, outcome: int, interventions: int) -> float:
        changes = 0.0
        for row in range(1, len(track)):
            changes += abs(track[row, SPEED] - track[row - 1, SPEED])
        jerk = changes / (len(track) * self.constants.top_speed)
        has_failed = outcome not in (RUNNING, COMPLETED)
        error = self.mean_error(track) / self.constants.gap
        return error + JERK_COST * jerk + FAILURE_COST * has_failed

    @kernel
    def gap_at(self, x: float, y: float, time: float) -> float:
        """The metres from the hull of a robot at (x, y) to the walker, `time` s into the run."""
        walker_x, walker_y, radius, _ = disc_at(self.walls, 0, time)
        return length(walker_x - x, walker_y - y) - radius - self.constants.radius

    @kernel
    def mean_error(self, track: Floats) -> float:
        """Of the gap, in metres."""
        total = 0.0
        for row in track:
            total += abs(self.gap_at(row[X], row[Y], row[TIME]) - self.constants.gap)
        return total / len(track)
