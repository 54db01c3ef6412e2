"""A connection to a PyBullet physics server. This is the one place that imports PyBullet."""

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, NamedTuple

from sonargym.errors import SonargymError

MOTOR_CALLS = ("setJointMotorControl2", "setJointMotorControlArray")
JOINT_KEYWORDS = ("bodyUniqueId", "bodyIndex", "jointIndex", "jointIndices")


class Call(NamedTuple):
    """A call of one of PyBullet's functions."""

    name: str
    arguments: tuple[object, ...]
    keywords: dict[str, object]


class Snapshot(NamedTuple):
    """What has happened in a simulation since its bodies were made."""

    bodies: int
    state: bytes  # a .bullet file: poses, velocities and contacts
    motor_calls: tuple[Call, ...]  # the motors' settings, which a .bullet file lacks


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discard what is written to a stream, even from C.

    Args:
        descriptor: 1 for the standard output, or 2 for the standard error.
    """
    sys.stdout.flush()
    sys.stderr.flush()
    saved = os.dup(descriptor)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


@cache
def import_pybullet() -> ModuleType:
    """PyBullet, without its banner."""
    try:
        with silenced(2):
            return import_module("pybullet")
    except ImportError as error:
        raise SonargymError(
            f"PyBullet can't be imported ({error}). Get it with `pip install pybullet` or "
            "`conda install -c conda-forge pybullet`, or use the backend `kinematic`."
        ) from None


class Client:
    """PyBullet's functions and constants, bound to a physics server of its own."""

    def __init__(self) -> None:
        self._module = import_pybullet()
        self._motor_calls: dict[str, Call] = {}  # the latest for each joint, oldest first
        self.id = self._module.connect(self._module.DIRECT)
        self.close = weakref.finalize(self, self._module.disconnect, self.id)

    def __getattr__(self, name: str) -> Any:
        if name == "id":  # PyBullet gives a closed client's number to the next one
            raise SonargymError("this PyBullet client is closed")
        member = getattr(self._module, name)
        if name in MOTOR_CALLS:
            return partial(self._call_motors, name)
        bound = partial(member, physicsClientId=self.id) if callable(member) else member
        setattr(self, name, bound)
        return bound

    def clear(self) -> None:
        """Remove every body."""
        self.resetSimulation()
        self._motor_calls.clear()

    def drive(self, body: int, joints: list[int], rates: list[float], forces: list[float]) -> None:
        """Set the speeds of joints before a step. A snapshot doesn't keep them.

        Args:
            body: Its PyBullet id.
            joints: Their indices.
            rates: For each joint (m/s or rad/s).
            forces: The most that each joint's motor may exert (N or N m).
        """
        self._module.setJointMotorControlArray(
            body,
            joints,
            self.VELOCITY_CONTROL,
            targetVelocities=rates,
            forces=forces,
            physicsClientId=self.id,
        )

    def snapshot(self) -> Snapshot:
        """The state of the simulation, for `resume`."""
        with TemporaryDirectory() as folder:
            path = Path(folder, "state.bullet")
            self.saveBullet(str(path))
            state = path.read_bytes()
        return Snapshot(self.getNumBodies(), state, tuple(self._motor_calls.values()))

    def resume(self, snapshot: Snapshot) -> None:
        """Go on from where another simulation was.

        Args:
            snapshot: Of a client that had the same bodies, in the same order.
        """
        if snapshot.bodies != self.getNumBodies():
            raise SonargymError(
                "a PyBullet scene can't be copied after bodies were added or removed through its "
                "client; add them with `load_urdf`"
            )
        with TemporaryDirectory() as folder:
            path = Path(folder, "state.bullet")
            path.write_bytes(snapshot.state)
            self.restoreState(fileName=str(path))
        for name, arguments, keywords in snapshot.motor_calls:
            self._call_motors(name, *arguments, **keywords)

    def disconnect(self) -> None:
        """End the physics server. Safe to call twice."""
        self.close()
        self.__dict__ = {"_module": self._module, "close": self.close}

    def _call_motors(self, name: str, *arguments: object, **keywords: object) -> None:
        getattr(self._module, name)(*arguments, **keywords, physicsClientId=self.id)
        joints = repr((arguments[:2], *map(keywords.get, JOINT_KEYWORDS)))
        self._motor_calls.pop(joints, None)
        self._motor_calls[joints] = deepcopy(Call(name, arguments, keywords))
