"""A PyBullet client with a world and a robot in it."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from sonargym.errors import InputError
from sonargym.plane import Pose
from sonargym.robots.description import FOLDER, Robot
from sonargym.robots.simulators.client import Client
from sonargym.robots.simulators.meshes import Mesh, mesh_file, wall_meshes
from sonargym.worlds.materials import COLOUR
from sonargym.worlds.world import World

MODEL_RADIUS = 0.265  # m; every URDF is drawn at this size, and scaled to the robot
WALL_HEIGHT = 0.8  # m, at that size
ROBOT_GROUP = 1  # for PyBullet's collision filter
ROBOT_MASK = 2  # its lowest bit is clear, so rays pass through the robot


class Scene:
    """A physics server of its own, which is empty until `load`.

    Args:
        robot: Whose model is scaled to its radius.
        wheels: Whether it stands on wheels, or on planar joints.
        visible: Whether things get a look, for `photograph`.
    """

    body: int  # the robot's PyBullet id
    joints: dict[str, int]  # the indices of the robot's joints, by name

    def __init__(self, robot: Robot, wheels: bool = False, visible: bool = False) -> None:
        self.client = Client()
        self.world: World | None = None
        self.materials: dict[int, str] = {}  # of the other bodies, by their ids
        self.size = robot.radius / MODEL_RADIUS  # the factor on the URDF's lengths
        self._urdf = FOLDER / (f"{robot.model}-wheels.urdf" if wheels else f"{robot.model}.urdf")
        self._discs: list[int] = []
        self._wheels = wheels
        self._visible = visible
        if not self._urdf.is_file():
            raise InputError(f"the model {robot.model!r} has no wheels; use the backend `bullet`")

    def load(self, world: World) -> None:
        """Replace everything in the scene.

        Args:
            world: Whose walls are built round the robot.
        """
        client = self.client
        client.clear()
        self.world = world
        client.setPhysicsEngineParameter(enableFileCaching=0)
        meshes = wall_meshes(world, WALL_HEIGHT * self.size)
        self.materials = {self._add_walls(mesh): mesh.material for mesh in meshes}
        if self._visible:
            self._add_floor(world)
            self._discs = [self._add_disc(mover.radius, mover.material) for mover in world.movers]
        self.add_robot()

    def add_robot(self) -> None:
        """Load the robot's model at the origin."""
        client = self.client
        flags = client.URDF_USE_INERTIA_FROM_FILE
        if not self._visible:
            flags |= client.URDF_IGNORE_VISUAL_SHAPES
        self.body = client.loadURDF(
            str(self._urdf),
            useFixedBase=not self._wheels,
            globalScaling=self.size,
            flags=flags,
        )
        count = client.getNumJoints(self.body)
        self.joints = {
            client.getJointInfo(self.body, index)[1].decode(): index for index in range(count)
        }
        for link in range(-1, count):
            client.setCollisionFilterGroupMask(self.body, link, ROBOT_GROUP, ROBOT_MASK)
            client.changeDynamics(self.body, link, linearDamping=0, angularDamping=0)

    def put_on_joints(self, pose: Pose) -> None:
        """Move a robot that stands on planar joints.

        Args:
            pose: Where to (m and rad).
        """
        for name, value in zip(("x", "y", "heading"), pose, strict=True):
            self.client.resetJointState(self.body, self.joints[name], value, 0.0)

    def photograph(
        self, pose: Pose, width: int, height: int, time: float = 0.0
    ) -> NDArray[np.uint8]:
        """The view from behind and above the robot, as RGB of shape (height, width, 3).

        Args:
            pose: The robot's (m and rad).
            width: In pixels.
            height: In pixels.
            time: Seconds since the reset, which places the movers.
        """
        client = self.client
        discs = self.world.discs_at(time) if self.world else []
        for body, disc in zip(self._discs, discs, strict=False):
            middle = (disc.x, disc.y, WALL_HEIGHT * self.size / 2)
            client.resetBasePositionAndOrientation(body, middle, (0, 0, 0, 1))
        self.put_on_joints(pose)
        view = client.computeViewMatrixFromYawPitchRoll(
            cameraTargetPosition=(pose.x, pose.y, 0.4 * self.size),
            distance=3.2 * self.size,
            yaw=math.degrees(pose.heading) - 110,
            pitch=-38,
            roll=0,
            upAxisIndex=2,
        )
        lens = client.computeProjectionMatrixFOV(
            fov=55, aspect=width / height, nearVal=0.05 * self.size, farVal=80 * self.size
        )
        flags = client.ER_NO_SEGMENTATION_MASK
        pixels = client.getCameraImage(width, height, view, lens, flags=flags)[2]
        return np.array(pixels, np.uint8).reshape(height, width, 4)[:, :, :3].copy()

    def _add_floor(self, world: World) -> None:
        client = self.client
        left, bottom, right, top = world.boundary.outline.bounds
        half_sizes = ((right - left) / 2, (top - bottom) / 2, 0.001)
        look = client.createVisualShape(
            client.GEOM_BOX, halfExtents=half_sizes, rgbaColor=(0.93, 0.9, 0.84, 1)
        )
        client.createMultiBody(0, -1, look, ((left + right) / 2, (bottom + top) / 2, 0))

    def _add_disc(self, radius: float, material: str) -> int:
        client = self.client
        height = WALL_HEIGHT * self.size
        look = client.createVisualShape(
            client.GEOM_CYLINDER, radius=radius, length=height, rgbaColor=_paint(material)
        )
        return client.createMultiBody(0, -1, look)

    def _add_walls(self, mesh: Mesh) -> int:
        """One body. A mesh has an index of its own, so its size costs no time in a step."""
        client = self.client
        with mesh_file(mesh) as path:
            source = {"shapeType": client.GEOM_MESH, "fileName": path}
            look = -1
            if self._visible:
                look = client.createVisualShape(rgbaColor=_paint(mesh.material), **source)
            shape = client.createCollisionShape(flags=client.GEOM_FORCE_CONCAVE_TRIMESH, **source)
            body = client.createMultiBody(0, shape, look, mesh.origin)
        client.changeDynamics(body, -1, lateralFriction=0)
        return body


def _paint(material: str) -> list[float]:
    return [0.3 + 0.7 * level / 255 for level in ImageColor.getrgb(COLOUR[material])] + [1.0]
