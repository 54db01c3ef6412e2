"""An env's camera and window. Neither costs anything until the first frame."""

import logging
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonargym.envs.top_view import OVERSAMPLING, TopView
from sonargym.plane import Pose
from sonargym.robots.description import Robot
from sonargym.robots.simulators.bullet import BulletBackend
from sonargym.robots.simulators.scene import Scene
from sonargym.robots.simulators.silhouettes import Silhouettes
from sonargym.worlds.world import World

SIZE = (640, 480)  # pixels


class Viewer:
    """Draws an env's frames, and shows them.

    Args:
        robot: What is drawn.
        camera: "3d" for PyBullet's view; any other gives the view from above.
    """

    def __init__(self, robot: Robot, camera: str) -> None:
        self._robot = robot
        self._scene = Scene(robot, visible=True) if camera == "3d" else None
        self._top: TopView | None = None
        self._silhouettes = Silhouettes()
        self._picture: Any = None

    def draw(
        self,
        world: World,
        trail: Sequence[Pose],
        bullet: BulletBackend | None,
    ) -> NDArray[np.uint8]:
        """An RGB frame, shape (height, width, 3).

        Args:
            world: The episode's.
            trail: The robot's pose at each period so far.
            bullet: The backend, if it is one that can hold users' models.
        """
        now = (len(trail) - 1) * self._robot.period
        if self._scene is not None:
            if self._scene.world is not world:
                self._scene.load(world)
            return self._scene.photograph(trail[-1], *SIZE, now)
        if self._top is None or self._top.world is not world:
            self._top = TopView(world, self._robot, SIZE)
        models = self._silhouettes.of(bullet.scene.client, bullet.props) if bullet else ()
        return np.array(self._top.draw(trail, now, models).reduce(OVERSAMPLING))

    def show(self, frame: NDArray[np.uint8], seconds: float) -> None:
        """Hold a `frame` from `draw` in a window for `seconds`."""
        if self._picture is None:
            self._open(frame)
        canvas = self._picture.figure.canvas
        if canvas.required_interactive_framework:
            self._picture.set_data(frame)
            canvas.draw_idle()
            canvas.flush_events()
            time.sleep(seconds)

    def close(self) -> None:
        if self._scene is not None:
            self._scene.client.disconnect()
        if self._picture is not None:
            import matplotlib.pyplot as plt

            plt.close(self._picture.figure)

    def _open(self, frame: NDArray[np.uint8]) -> None:
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=(SIZE[0] / 100, SIZE[1] / 100))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        self._picture = axes.imshow(frame)
        if figure.canvas.required_interactive_framework:
            figure.show()
        else:
            logging.getLogger("sonargym").warning(
                "no window can be opened here; use render_mode='rgb_array'"
            )
