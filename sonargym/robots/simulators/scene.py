"""A PyBullet client with a world and a robot in it."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.robots.description import FOLDER, Robot
from sonargym.robots.simulators.client import Client
from sonargym.robots.simulators.meshes import Mesh, wall_meshes
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.world import World

MODEL_RADIUS = 0.265  # m; every URDF is drawn at this size, and scaled to the robot
WALL_HEIGHT = 0.8  # m, at that size
ROBOT_GROUP, ROBOT_MASK = 1, 2  # the mask's lowest bit is clear, so rays pass through the robot


class Scene:
    """`body` is the robot's PyBullet id, `joints` its joints' indices by name, and `materials` the other bodies'."""

    def __init__(self, robot: Robot, wheels: bool = False, visible: bool = False) -> None:
        self.client = Client()
        self.world: World | None = None
        self.materials: dict[int, str] = {}
        self.size = robot.radius / MODEL_RADIUS
        self._urdf = FOLDER / f"{robot.model}{'-wheels' if wheels else ''}.urdf"
        self._discs: list[int] = []
        self._wheels, self._visible = wheels, visible
        if not self._urdf.is_file():
            raise InputError(f"the model {robot.model!r} has no wheels; use the backend `bullet`")

    def load(self, world: World) -> None:
        """Replace everything in the scene."""
        client = self.client
        client.clear()
        self.world = world
        client.setPhysicsEngineParameter(enableFileCaching=0)
        with (
            TemporaryDirectory() as folder
        ):  # PyBullet never frees vertices that are passed as lists
            meshes = wall_meshes(world, WALL_HEIGHT * self.size)
            self.materials = {self._add_walls(mesh, Path(folder)): mesh.material for mesh in meshes}
        if self._visible:
            left, bottom, right, top = world.boundary.outline.bounds
            half_sizes = ((right - left) / 2, (top - bottom) / 2, 0.001)
            floor = client.createVisualShape(
                client.GEOM_BOX, halfExtents=half_sizes, rgbaColor=(0.93, 0.9, 0.84, 1)
            )
            client.createMultiBody(0, -1, floor, ((left + right) / 2, (bottom + top) / 2, 0))
            self._discs = [self._add_disc(mover.radius, mover.material) for mover in world.movers]
        self.add_robot()

    def add_robot(self) -> None:
        client = self.client
        self.body = client.loadURDF(
            str(self._urdf),
            useFixedBase=not self._wheels,
            globalScaling=self.size,
            flags=client.URDF_USE_INERTIA_FROM_FILE
            | (0 if self._visible else client.URDF_IGNORE_VISUAL_SHAPES),
        )
        count = client.getNumJoints(self.body)
        self.joints = {
            client.getJointInfo(self.body, index)[1].decode(): index for index in range(count)
        }
        for link in range(-1, count):
            client.setCollisionFilterGroupMask(self.body, link, ROBOT_GROUP, ROBOT_MASK)
            client.changeDynamics(self.body, link, linearDamping=0, angularDamping=0)

    def put_on_joints(self, pose: Pose) -> None:
        """Move a robot that stands on planar joints."""
        for name, value in zip(("x", "y", "heading"), pose, strict=True):
            self.client.resetJointState(self.body, self.joints[name], value, 0.0)

    def photograph(
        self, pose: Pose, width: int, height: int, time: float = 0.0
    ) -> NDArray[np.uint8]:
        """The view of a camera that follows the robot from behind and above, `time` seconds after the reset."""
        client = self.client
        for body, disc in zip(
            self._discs, self.world.discs_at(time) if self.world else [], strict=False
        ):
            client.resetBasePositionAndOrientation(
                body, (disc.x, disc.y, WALL_HEIGHT * self.size / 2), (0, 0, 0, 1)
            )
        self.put_on_joints(pose)
        view = client.computeViewMatrixFromYawPitchRoll(
            (pose.x, pose.y, 0.4 * self.size),
            3.2 * self.size,
            math.degrees(pose.heading) - 110,
            -38,
            0,
            2,
        )
        lens = client.computeProjectionMatrixFOV(
            55, width / height, 0.05 * self.size, 80 * self.size
        )
        pixels = client.getCameraImage(
            width, height, view, lens, flags=client.ER_NO_SEGMENTATION_MASK
        )[2]
        return np.array(pixels, np.uint8).reshape(height, width, 4)[:, :, :3].copy()

    def _add_disc(self, radius: float, material: str) -> int:
        client, height = self.client, WALL_HEIGHT * self.size
        look = client.createVisualShape(
            client.GEOM_CYLINDER, radius=radius, length=height, rgbaColor=_paint(material)
        )
        return client.createMultiBody(0, -1, look)

    def _add_walls(self, mesh: Mesh, folder: Path) -> int:
        """One body. A mesh has an index of its own, so its size costs no time in a step."""
        client, path = self.client, folder / f"{mesh.material}.obj"
        path.write_bytes(mesh.obj)
        source = {"shapeType": client.GEOM_MESH, "fileName": str(path)}
        look = (
            client.createVisualShape(rgbaColor=_paint(mesh.material), **source)
            if self._visible
            else -1
        )
        shape = client.createCollisionShape(flags=client.GEOM_FORCE_CONCAVE_TRIMESH, **source)
        body = client.createMultiBody(0, shape, look, mesh.origin)
        client.changeDynamics(body, -1, lateralFriction=0)
        return body


def _paint(material: str) -> list[float]:
    return [0.3 + 0.7 * level / 255 for level in ImageColor.getrgb(COLOUR[material])] + [1.0]
