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


class BulletBackend(KinematicBackend):
    """The base slides and turns on three motorised joints, and walls push back on it."""

    wheels = False
    physics_rate = 15.0  # Hz, at least

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._robot = robot
        self.scene = Scene(robot, self.wheels)
        self.props: list[Prop] = []
        self._props_at_load = 0  # how many there were when the world was loaded
        self._pristine: int | None = None  # PyBullet's saved state of the scene as it was loaded
        self._start_check: StartCheck | None = None
        self._period = robot.period
        self._substeps = math.ceil(
            self.physics_rate * robot.period / math.sqrt(self.scene.size) - 1e-9
        )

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
        """Fix a model at x, y and z (m), from now on and after every reset. The robot hears it and can hit it."""
        with expecting("model", Path(urdf).expanduser()):
            prop = Prop(urdf, position, heading, material, scale)
            prop.body = prop.add_to(self.scene)
        self.props.append(prop)
        self._start_check = None
        return prop

    def prop_at(self, pose: Pose) -> Prop | None:
        """A model that the robot would overlap, if it were reset to that pose."""
        if self.props and self._start_check is None:
            self._start_check = StartCheck(self._robot, self.props)
        return self._start_check.prop_at(pose) if self._start_check else None

    @checked
    def reset(self, start: Start) -> Reading:
        if prop := self.prop_at(start.pose):
            place = f"({start.pose.x:g}, {start.pose.y:g})"
            raise InputError(f"at {place} the robot would start inside or touching {prop.urdf}")
        is_loaded = self.scene.world is start.world and self._props_at_load == len(self.props)
        if is_loaded and self._pristine is not None:
            self._restore()
        else:
            self._load(start.world, self.props)
        self._put(start.pose)
        return super().reset(start)

    def close(self) -> None:
        self.scene.client.disconnect()
        self._start_check = None

    def __getstate__(self) -> dict[str, Any]:
        """A client can't be copied, so a copy builds the same scene and resumes a snapshot."""
        world = self.scene.world
        state = vars(self) | {"_pristine": None, "_start_check": None}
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
        """Saving the state takes a third of the time, so it is left out while the world keeps changing."""
        client, is_staying = self.scene.client, self.scene.world in (None, world)
        self.scene.load(world)
        for prop in props:
            prop.body = prop.add_to(self.scene)
        self._props_at_load = len(props)
        client.setPhysicsEngineParameter(deterministicOverlappingPairs=1, numSolverIterations=50)
        self._prepare()
        self._pristine = client.saveState() if is_staying or self.wheels else None
        if self._pristine is not None:
            self._restore()

    def _restore(self) -> None:
        client = self.scene.client
        if (
            self.wheels
        ):  # the wheels' contacts outlive restoreState, unless the robot is lifted first
            client.resetBasePositionAndOrientation(self.scene.body, (0, 0, 100), (0, 0, 0, 1))
            client.performCollisionDetection()
        client.restoreState(self._pristine)

    def _place(self, pose: Pose, seed: int) -> None:
        if self.props:
            put_down(self.simulation, pose, seed)
            self._ping_scene(pose)
        else:
            super()._place(pose, seed)

    def _drive(self, speed: float, turn_rate: float) -> None:
        simulation, walls = self.simulation, self.walls
        distance, turn = respond(simulation, speed, turn_rate)
        # PyBullet tells of the last substep's contacts only, so a graze on the way is found apart.
        grazed = free_share(simulation, walls, distance, turn) < 1.0
        if grazed:  # A mover stops the robot, and is no body: one that never yields would push it through walls.
            share = share_before_movers(
                walls, simulation.drive, self.pose, simulation.body["time"], distance, turn
            )
            distance, turn = share * distance, share * turn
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
        client, body = self.scene.client, self.scene.body
        end = compose(self.pose, arc(distance, turn))
        rates = [
            (end.x - self.pose.x) / self._period,
            (end.y - self.pose.y) / self._period,
            turn / self._period,
        ]
        client.drive(body, self._motors, rates, [3000.0] * 3)
        client.stepSimulation()
        x, y, heading = client.getJointStates(body, self._motors)
        return Pose(x[0], y[0], heading[0])

    def _is_touching(self) -> bool:
        contacts = self.scene.client.getContactPoints(
            self.scene.body, linkIndexA=self.scene.joints["heading"]
        )
        return any(distance <= 0.0 for *_, distance, _, _, _, _, _ in contacts)


class WheeledBackend(BulletBackend):
    """Three wheels steer and roll together on a floor, and the turret turns with them."""

    wheels = True
    physics_rate = 60.0

    def _prepare(self) -> None:
        client, joints = self.scene.client, self.scene.joints
        self._motors = [
            joints["heading"],
            *(joints[f"{part}{k}"] for part in ("steer", "roll") for k in range(3)),
        ]
        # The wheels get twice the torque that accelerating takes, so pushing a wall stalls them.
        radius = WHEEL_RADIUS * self.scene.size
        needed = self.simulation.drive["max_acceleration"] * (
            MASS * radius / 3 + WHEEL_INERTIA / radius
        )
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
        client, body = self.scene.client, self.scene.body
        mean = distance / self._period
        first = min(self._speed, 2 * mean)
        self._speed = 2 * mean - first
        for substep in range(self._substeps):
            speed = first + (self._speed - first) * (substep + 0.5) / self._substeps
            rates = [turn / self._period] * 4 + [speed / (WHEEL_RADIUS * self.scene.size)] * 3
            client.drive(body, self._motors, rates, self._torques)
            client.stepSimulation()
        (x, y, _), facing = client.getLinkState(
            body, self._motors[0], computeForwardKinematics=True
        )[4:6]
        return Pose(x, y, client.getEulerFromQuaternion(facing)[2])
