"""The compiled parts of a task.

Each is a named tuple marked `@kernel_methods`, whose methods are kernels. Envs and agents call
them for one step; vector envs and rollouts call the same ones in compiled loops.
"""

from typing import Any, Protocol

from sonargym.compiled import Floats
from sonargym.plane import Pose
from sonargym.records import Record
from sonargym.worlds.walls import Walls

COLLISION_PENALTY = 10.0  # in every task's reward


class Episode(Protocol):
    """A task in one world. It knows the true state, so no agent may see it."""

    @property
    def walls(self) -> Walls: ...

    @property
    def step_limit(self) -> int:
        """The control periods after which a run times out."""

    def begin(self, start: Pose, odometry: Pose) -> None:
        """Start a run at the true pose `start`, where the odometry reads `odometry`."""

    def observe(self, odometry: Pose, observation: Floats) -> None:
        """Fill in the task's own fields, at the end of an observation.

        Args:
            odometry: m and rad, since the reset.
            observation: A raw one, whose other fields are already set.
        """

    def reward(self, pose: Pose, time: float, bumped: bool) -> tuple[float, bool]:
        """The reward of a step that ends at the true `pose` after `time` s, and if it succeeded.

        Args:
            bumped: Whether the robot touched something in the step.
        """

    def reward_on_robot(self, odometry: Pose, bumped: bool) -> tuple[float, bool]:
        """What `reward` gives on a real robot, whose true pose is unknown."""

    def judge(self, track: Floats, bumped: bool) -> int:
        """The run's outcome so far. It is called after every step, with the track up to there.

        Args:
            track: A row of TRACK_COLUMNS for each period, from the start.
            bumped: Whether the robot touched something in the last step.
        """

    def cost(self, track: Floats, outcome: int, interventions: int) -> float:
        """What optimisers minimise, for a run that is over or was cut short.

        Args:
            track: A row of TRACK_COLUMNS for each period, from the start.
            outcome: What `judge` last gave, or ERROR.
            interventions: How often recovery took over.
        """


class Perception(Protocol):
    """Finds a task's named inputs from observations alone."""

    @property
    def state(self) -> Record:
        """Has a field for each tunable setting."""

    @property
    def inputs(self) -> Floats:
        """The latest values, in the order of `Task.own_inputs`."""

    def reset(self) -> None: ...

    def update(self, observation: Floats) -> None:
        """Take in a raw observation, and set `inputs`."""

    def local_map(self) -> Floats:
        """For pictures: the walls that it believes in, shape (n, 2, 2), in the robot's frame."""


class RecoveryStatus(Record):
    """What every recovery tells of itself."""

    is_active: bool
    interventions: int  # takeovers since the reset


class Recovery(Protocol):
    """Takes over from a policy in situations that no policy is expected to handle."""

    @property
    def state(self) -> RecoveryStatus: ...

    def reset(self) -> None: ...

    def steer(self, perception: Any, forward: float, turn: float) -> tuple[float, float]:
        """The action to take, given the policy's, and the perception of the same task.

        Args:
            forward: The action's first number, not yet clamped.
            turn: The turn rate, as a share of the robot's most.
        """
