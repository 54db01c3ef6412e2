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
from sonargym.robots.sensors.sonar import Ray
from sonargym.robots.simulators.client import import_pybullet, silenced
from sonargym.robots.simulators.scene import ROBOT_GROUP, ROBOT_MASK, Scene
from sonargym.storage import read_bytes
from sonargym.worlds.materials import CRITICAL_ANGLE_DEG

RAY_HEIGHT = 0.38  # m at the Nomad's size: the middle of the hull
LIFT_OFF = 1e-5  # m, so that a bounced ray doesn't meet the surface that it leaves


class Prop:
    """A URDF with a fixed base. `body` is its PyBullet id, which can change at a reset."""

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
        self._position, self._facing = (
            tuple(position),
            (0, 0, math.sin(heading / 2), math.cos(heading / 2)),
        )
        self._scale = scale
        try:
            if ElementTree.fromstring(read_bytes(self.urdf)).find("link/collision") is None:
                raise InputError(
                    f"{self.urdf}: no <link> has a <collision> shape, so there is nothing to hear or hit"
                )
        except ElementTree.ParseError as error:
            raise InputError(f"{self.urdf}: not valid XML: {error}") from None

    def add_to(self, scene: Scene) -> int:
        """Load the model at its own place; returns its id in that scene."""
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
    """The robot and the props as a reset places them, apart from the scene of the episode."""

    def __init__(self, robot: Robot, props: Sequence[Prop]) -> None:
        self.scene = Scene(robot)
        self.scene.add_robot()
        self._props = {prop.add_to(self.scene): prop for prop in props}

    def prop_at(self, pose: Pose) -> Prop | None:
        """A prop that the hull would overlap there."""
        scene = self.scene
        scene.put_on_joints(pose)
        hull = scene.joints["heading"]
        for body, prop in self._props.items():
            if scene.client.getClosestPoints(scene.body, body, 0.0, linkIndexA=hull):
                return prop
        return None


def trace_scene(scene: Scene, rays: Records[Ray]) -> None:
    """What `sonar.trace` does, for every body in the scene but the robot."""
    if not len(rays):
        return
    origins = np.column_stack([rays["x"], rays["y"], np.full(len(rays), RAY_HEIGHT * scene.size)])
    directions = np.column_stack([rays["ux"], rays["uy"], np.zeros(len(rays))])
    starts, ends = (
        origins + LIFT_OFF * directions,
        origins + (LIFT_OFF + rays["reach"][:, None]) * directions,
    )
    bodies, _, shares, _, normals = zip(
        *scene.client.rayTestBatch(starts.tolist(), ends.tolist()), strict=True
    )
    rays["hit"], rays["distance"] = np.array(bodies) >= 0, LIFT_OFF + rays["reach"] * shares
    # Rays stay level. A sloping surface meets them at a wider angle, which is to have a narrower critical one.
    normal_x, normal_y, _ = np.transpose(normals)
    upright = np.maximum(np.hypot(normal_x, normal_y), 1e-9)
    rays["normal_x"], rays["normal_y"] = normal_x / upright, normal_y / upright
    angles = [CRITICAL_ANGLE_DEG[scene.materials.get(body, "plaster")] for body in bodies]
    rays["echo_cosine"] = np.cos(np.radians(angles)) / upright
