"""The PyBullet backends: `bullet` on planar joints, and `bullet-wheels` on a synchro drive."""

import math
import os
from pathlib import Path
from typing import Annotated, Any

from sonargym.arguments import Within, checked
from sonargym.errors import InputError
from sonargym.file_kinds import expecting
from sonargym.plane import Pose, arc, compose
from sonargym.robots.backend import Reading, Start
from sonargym.robots.description import Robot
from sonargym.robots.simulators.contact import share_before_movers
from sonargym.robots.simulators.kinematic import KinematicBackend
from sonargym.robots.simulators.props import Prop, StartCheck, trace_scene
from sonargym.robots.simulators.scene import Scene
from sonargym.robots.simulators.simulation import (
    arrive,
    count_step,
    fire,
    free_share,
    listen,
    put_down,
    rebound,
    respond,
)
from sonargym.worlds.materials import Material
from sonargym.worlds.world import World

# As in the URDF:
MASS = 59.0  # kg
WHEEL_RADIUS = 0.06  # m
WHEEL_INERTIA = 0.02  # kg m²
JOINT_FORCE = 3000.0  # N or N m; the most that a planar joint exerts

CONTACT_DISTANCE = 8  # its place among the fields of PyBullet's contact point


class BulletBackend(KinematicBackend):
    """The base slides and turns on three motorised joints, and walls push back on it.

    Args:
        robot: What it simulates.
    """

    wheels = False
    physics_rate = 15.0  # Hz, at least, for a robot of the Nomad's size

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._robot = robot
        self.scene = Scene(robot, self.wheels)
        self.props: list[Prop] = []
        self._props_at_load = 0  # how many there were when the world was loaded
        self._loaded_state: int | None = None  # the id of PyBullet's state just after loading
        self._start_check: StartCheck | None = None
        self._period = robot.period
        substeps = self.physics_rate * robot.period / math.sqrt(self.scene.size)
        self._substeps = math.ceil(substeps - 1e-9)

    @checked
    def load_urdf(
        self,
        urdf: str | os.PathLike[str],
        position: tuple[float, float, float],
        heading: float = 0.0,
        *,
        material: Material = "plaster",
        scale: Annotated[float, Within(0.0001, 10_000)] = 1.0,
    ) -> Prop:
        """Fix a model in the scene, now and after every reset. The robot hears it and can hit it.

        Args:
            urdf: The model's file, which needs collision shapes.
            position: The x, y and z of its base (m).
            heading: Its turn about the vertical (rad).
            material: What it is made of, for its echo.
            scale: A factor on all its lengths.

        Returns:
            The model, whose `body` is its PyBullet id.
        """
        with expecting("model", Path(urdf).expanduser()):
            prop = Prop(urdf, position, heading, material, scale)
            prop.body = prop.add_to(self.scene)
        self.props.append(prop)
        self._start_check = None
        return prop

    def prop_at(self, pose: Pose) -> Prop | None:
        """A model that the robot would overlap after a reset, if any.

        Args:
            pose: Where the robot would start (m and rad).
        """
        if self.props and self._start_check is None:
            self._start_check = StartCheck(self._robot, self.props)
        return self._start_check.prop_at(pose) if self._start_check else None

    @checked
    def reset(self, start: Start) -> Reading:
        """Begin an episode at rest, with every model in its place; returns the first reading.

        Args:
            start: The world, the pose and the seed.
        """
        prop = self.prop_at(start.pose)
        if prop:
            place = f"({start.pose.x:g}, {start.pose.y:g})"
            raise InputError(f"at {place} the robot would start inside or touching {prop.urdf}")
        is_loaded = self.scene.world is start.world and self._props_at_load == len(self.props)
        if is_loaded and self._loaded_state is not None:
            self._restore()
        else:
            self._load(start.world, self.props)
        self._put(start.pose)
        return super().reset(start)

    def close(self) -> None:
        """End the physics server."""
        self.scene.client.disconnect()
        self._start_check = None

    def __getstate__(self) -> dict[str, Any]:
        """A client can't be copied, so a copy builds the same scene and resumes a snapshot."""
        world = self.scene.world
        state = vars(self) | {"_loaded_state": None, "_start_check": None}
        state["scene"] = (world, self.scene.client.snapshot())
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        world, snapshot = state["scene"]
        vars(self).update(state)
        self.scene = Scene(self._robot, self.wheels)
        if world is not None:
            self._load(world, self.props[: self._props_at_load])
        for prop in self.props[self._props_at_load :]:
            prop.body = prop.add_to(self.scene)
        self.scene.client.resume(snapshot)

    def _load(self, world: World, props: list[Prop]) -> None:
        client = self.scene.client
        is_staying = self.scene.world in (None, world)
        self.scene.load(world)
        for prop in props:
            prop.body = prop.add_to(self.scene)
        self._props_at_load = len(props)
        client.setPhysicsEngineParameter(deterministicOverlappingPairs=1, numSolverIterations=50)
        self._prepare()
        self._loaded_state = None
        # Saving the state is slow, so it is left out while the world keeps changing.
        if is_staying or self.wheels:
            self._loaded_state = client.saveState()
            self._restore()

    def _restore(self) -> None:
        client = self.scene.client
        if self.wheels:
            # The wheels' contacts outlive restoreState, unless the robot is lifted first.
            client.resetBasePositionAndOrientation(self.scene.body, (0, 0, 100), (0, 0, 0, 1))
            client.performCollisionDetection()
        client.restoreState(self._loaded_state)

    def _place(self, pose: Pose, seed: int) -> None:
        if self.props:
            put_down(self.simulation, pose, seed)
            self._ping_scene(pose)
        else:
            super()._place(pose, seed)

    def _drive(self, speed: float, turn_rate: float) -> None:
        simulation = self.simulation
        walls = self.walls
        distance, turn = respond(simulation, speed, turn_rate)
        # PyBullet tells of the last substep's contacts only, so a graze on the way is found apart.
        grazed = free_share(simulation, walls, distance, turn) < 1.0
        if grazed:
            # A mover is no body in the scene, where it would push the robot through walls.
            time = simulation.body["time"]
            share = share_before_movers(walls, simulation.drive, self.pose, time, distance, turn)
            distance *= share
            turn *= share
        pose = self._move(distance, turn)
        bumped = grazed or self._is_touching()
        if self.props:
            self._ping_scene(count_step(simulation, pose, bumped))
        else:
            arrive(simulation, walls, pose, bumped)

    def _ping_scene(self, before: Pose) -> None:
        """Fire the sensors, with PyBullet finding where the rays hit."""
        count = fire(self.simulation, before)
        while count:
            trace_scene(self.scene, self.simulation.rays[:count])
            count = rebound(self.simulation, self.walls, count)
        listen(self.simulation)

    def _prepare(self) -> None:
        self._motors = [self.scene.joints[name] for name in ("x", "y", "heading")]
        self.scene.client.setPhysicsEngineParameter(
            fixedTimeStep=self._period, numSubSteps=self._substeps
        )

    def _put(self, pose: Pose) -> None:
        self.scene.put_on_joints(pose)

    def _move(self, distance: float, turn: float) -> Pose:
        client = self.scene.client
        body = self.scene.body
        end = compose(self.pose, arc(distance, turn))
        rates = [
            (end.x - self.pose.x) / self._period,
            (end.y - self.pose.y) / self._period,
            turn / self._period,
        ]
        client.drive(body, self._motors, rates, [JOINT_FORCE] * 3)
        client.stepSimulation()
        x, y, heading = client.getJointStates(body, self._motors)
        return Pose(x[0], y[0], heading[0])

    def _is_touching(self) -> bool:
        scene = self.scene
        contacts = scene.client.getContactPoints(scene.body, linkIndexA=scene.joints["heading"])
        return any(contact[CONTACT_DISTANCE] <= 0.0 for contact in contacts)


class WheeledBackend(BulletBackend):
    """Three wheels steer and roll together on a floor, and the turret turns with them."""

    wheels = True
    physics_rate = 60.0

    def _prepare(self) -> None:
        client = self.scene.client
        joints = self.scene.joints
        steering = [joints[f"steer{wheel}"] for wheel in range(3)]
        rolling = [joints[f"roll{wheel}"] for wheel in range(3)]
        self._motors = [joints["heading"], *steering, *rolling]
        # The wheels get twice the torque that accelerating takes, so pushing a wall stalls them.
        radius = WHEEL_RADIUS * self.scene.size
        inertia = MASS * radius / 3 + WHEEL_INERTIA / radius  # torque for each m/s²
        needed = self.simulation.drive["max_acceleration"] * inertia
        self._torques = [200.0] * 4 + [2 * needed] * 3
        floor = client.createMultiBody(0, client.createCollisionShape(client.GEOM_PLANE))
        client.changeDynamics(floor, -1, lateralFriction=1.0)
        client.setCollisionFilterPair(
            self.scene.body, floor, joints["heading"], -1, enableCollision=False
        )
        client.setGravity(0, 0, -9.81)
        client.setPhysicsEngineParameter(
            fixedTimeStep=self._period / self._substeps, enableConeFriction=1
        )

    def _put(self, pose: Pose) -> None:
        client = self.scene.client
        facing = client.getQuaternionFromEuler((0, 0, pose.heading))
        height = client.getBasePositionAndOrientation(self.scene.body)[0][2]
        client.resetBasePositionAndOrientation(self.scene.body, (pose.x, pose.y, height), facing)
        self._speed = 0.0

    def _move(self, distance: float, turn: float) -> Pose:
        client = self.scene.client
        body = self.scene.body
        mean = distance / self._period
        first = min(self._speed, 2 * mean)
        self._speed = 2 * mean - first
        for substep in range(self._substeps):
            speed = first + (self._speed - first) * (substep + 0.5) / self._substeps
            rates = [turn / self._period] * 4 + [speed / (WHEEL_RADIUS * self.scene.size)] * 3
            client.drive(body, self._motors, rates, self._torques)
            client.stepSimulation()
        turret = client.getLinkState(body, self._motors[0], computeForwardKinematics=True)
        (x, y, _), facing = turret[4:6]
        return Pose(x, y, client.getEulerFromQuaternion(facing)[2])
