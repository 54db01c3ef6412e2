"""`sonargym/WallFollowing-v0`."""

from collections.abc import Sequence
from typing import Annotated

from sonargym.arguments import OneOf, checked
from sonargym.envs.base import Camera, RenderMode, RobotEnv
from sonargym.robots.backend import Backend, robot_or_default
from sonargym.robots.description import RobotLike
from sonargym.tasks.wall.perception.settings import PerceptionKind, WallPerceptionSettings
from sonargym.tasks.wall.task import Side, WallSetup
from sonargym.worlds.catalog import WorldLike


class WallFollowingEnv(RobotEnv):
    """Drive along a wall, fast, at a set distance from it, on sonar and odometry alone.

    ## Action
    Two float32 in [-1, 1]: the acceleration and the turn rate, as shares of the robot's limits.
    Left is positive on either wall. The robot doesn't reverse. A NaN raises `InputError`.

    ## Observation
    Flat float32. For a robot with n sensors (the Nomad has 16: number 0 ahead, counter-clockwise):

    | `observation=` | Index | Value |
    |---|---|---|
    | `"ranges"` | 0 … n-1 | range from each sensor, m; `max_range` if there was no echo |
    | | n | speed, m/s |
    | | n+1, n+2, n+3 | odometry since the last step: forward (m), leftward (m), turn (rad) |
    | `"timed"` | 0 … n+3 | the same |
    | | n+4 … 2n+3 | age of each range, s; 0 unless sensors fire one at a time |
    | `"wall"` | 0 … 3 | RD in [0, 3], DQ in [0, 2], OR in [-45, 45] degrees, LV in [0, 1] |

    `info` has the robot's readings: `ranges` (m) and their `ages` (s), `odometry` since the reset,
    `speed`, `bumper` and `time` (s). It also has, in simulation, the true `pose`.

    ## Reward
    `progress * (1 + closeness) / 2 - 10 * bumped`. Progress is the length of circuit passed for
    the first time, over what top speed covers in a step. Closeness is `1 - error / wall_distance`,
    and at least 0, with the error of docs/evaluation.md. A real robot gets only the penalty.

    ## Start
    At rest at the world's start, off by 3 cm and 3° (standard deviations), and turned round for
    the left wall. `reset(options={"pose": (x, y, heading)})` uses that pose exactly.

    ## End
    Terminated on contact. Truncated after the time of four circuits at top speed.

    ## Arguments
    - `world`: a shipped name, a file, `"generated-N"`, a `World`, or a list to draw from at each
      reset.
    - `backend`: `"bullet"`, `"bullet-wheels"` or `"kinematic"`.
    - `robot`: a shipped name, a file or a `Robot`; by default `"nomad200"`, except on ROS 2.
    - `side`, `wall_distance` (m from the hull) and `top_speed` (m/s): by default the right, and the
      robot's own.
    - `observation`: see above. `perception` is how `"wall"` is found: `"cones"`, or the paper's
      `"lines"`. `"cones"` rounds corners and widens passages, so that RD = 1 and OR = 0 is a good
      course there too.
    - `noise`: False turns off range noise, rounding, odometry error and the start's scatter, but
      not reflection.
    - `render_mode`: `"rgb_array"` or `"human"`, seen by the `camera` `"top"` or `"3d"`.
    """

    @checked
    def __init__(
        self,
        world: WorldLike | Sequence[WorldLike] = "A",
        *,
        backend: str | Backend = "bullet",
        robot: RobotLike | None = None,
        side: Side = "right",
        wall_distance: float | None = None,
        top_speed: float | None = None,
        observation: Annotated[str, OneOf("observation", ("ranges", "timed", "wall"))] = "ranges",
        perception: PerceptionKind = "cones",
        noise: bool = True,
        render_mode: RenderMode | None = None,
        camera: Camera = "top",
    ) -> None:
        robot = robot_or_default(backend, robot, "nomad200")
        super().__init__(
            WallSetup.of(robot, side, wall_distance, top_speed),
            world,
            backend=backend,
            observation=observation,
            perception=WallPerceptionSettings(kind=perception),
            noise=noise,
            render_mode=render_mode,
            camera=camera,
        )
