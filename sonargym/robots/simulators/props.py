"""Users' URDFs in a PyBullet scene, and `rayTestBatch` as the sonar's ray caster."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.records import Records
from sonargym.robots.description import Robot
from sonargym.robots.sensors.rays import Ray
from sonargym.robots.simulators.client import import_pybullet, silenced
from sonargym.robots.simulators.scene import ROBOT_GROUP, ROBOT_MASK, Scene
from sonargym.storage import read_bytes
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG

RAY_HEIGHT = 0.38  # m at the Nomad's size: the middle of the hull
LIFT_OFF = 1e-5  # m, so that a bounced ray doesn't meet the surface that it leaves


class Prop:
    """A URDF with a fixed base. `body` is its PyBullet id, which can change at a reset.

    Args:
        urdf: The model's file.
        position: The x, y and z of its base (m).
        heading: Its turn about the vertical (rad).
        material: What it is made of, for its echo.
        scale: A factor on all its lengths.
    """

    body: int

    def __init__(
        self,
        urdf: str | os.PathLike[str],
        position: Sequence[float],
        heading: float,
        material: str,
        scale: float,
    ) -> None:
        self.urdf = Path(urdf).expanduser().absolute()
        self.material = material
        self._position = tuple(position)
        self._facing = (0, 0, math.sin(heading / 2), math.cos(heading / 2))
        self._scale = scale
        try:
            model = ElementTree.fromstring(read_bytes(self.urdf))
        except ElementTree.ParseError as error:
            raise InputError(f"{self.urdf}: not valid XML: {error}") from None
        if model.find("link/collision") is None:
            raise InputError(
                f"{self.urdf}: no <link> has a <collision> shape, "
                "so there is nothing to hear or hit"
            )

    def add_to(self, scene: Scene) -> int:
        """Load the model at its own place; returns its id in the scene.

        Args:
            scene: Which is told its material too.
        """
        client = scene.client
        try:
            with silenced(1):
                body = client.loadURDF(
                    str(self.urdf),
                    self._position,
                    self._facing,
                    useFixedBase=True,
                    globalScaling=self._scale,
                )
        except import_pybullet().error:
            raise InputError(
                f"{self.urdf}: PyBullet can't load it; check its joints and its meshes' paths"
            ) from None
        for link in range(-1, client.getNumJoints(body)):
            client.setCollisionFilterGroupMask(body, link, ROBOT_MASK, ROBOT_GROUP)
        scene.materials[body] = self.material
        return body


class StartCheck:
    """The robot and the props as a reset places them, apart from the scene of the episode.

    Args:
        robot: Whose hull is tested.
        props: The models.
    """

    def __init__(self, robot: Robot, props: Sequence[Prop]) -> None:
        self.scene = Scene(robot)
        self.scene.add_robot()
        self._props = {prop.add_to(self.scene): prop for prop in props}

    def prop_at(self, pose: Pose) -> Prop | None:
        """A prop that the hull would overlap, if any.

        Args:
            pose: The robot's (m and rad).
        """
        scene = self.scene
        scene.put_on_joints(pose)
        hull = scene.joints["heading"]
        for body, prop in self._props.items():
            if scene.client.getClosestPoints(scene.body, body, 0.0, linkIndexA=hull):
                return prop
        return None


def trace_scene(scene: Scene, rays: Records[Ray]) -> None:
    """Find where each ray first meets any body but the robot, as `rays.trace` does for walls.

    Args:
        scene: The bodies.
        rays: They get their results.
    """
    if not len(rays):
        return
    origins = np.column_stack([rays["x"], rays["y"], np.full(len(rays), RAY_HEIGHT * scene.size)])
    directions = np.column_stack([rays["ux"], rays["uy"], np.zeros(len(rays))])
    starts = origins + LIFT_OFF * directions
    ends = origins + (LIFT_OFF + rays["reach"][:, None]) * directions
    hits = scene.client.rayTestBatch(starts.tolist(), ends.tolist())
    bodies, _, shares, _, normals = zip(*hits, strict=True)
    rays["hit"] = np.array(bodies) >= 0
    rays["distance"] = LIFT_OFF + rays["reach"] * shares
    # Rays stay level, so a sloping surface counts as an upright one with a smaller critical angle.
    normal_x, normal_y, _ = np.transpose(normals)
    upright = np.maximum(np.hypot(normal_x, normal_y), 1e-9)
    rays["normal_x"] = normal_x / upright
    rays["normal_y"] = normal_y / upright
    angles = [CRITICAL_ANGLE_DEG[scene.materials.get(body, "plaster")] for body in bodies]
    rays["echo_cosine"] = np.cos(np.radians(angles)) / upright
