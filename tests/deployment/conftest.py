"""A robot served on loopback by a thread of the test's process, which notes every command."""

import os
import threading
import time
from importlib.util import find_spec

import pytest

import sonargym
from sonargym.deployment.serve import open_server

DOMAIN = 1 + os.getpid() % 100
BACKENDS = {"nomad": "nomad://127.0.0.1:0", "ros2": f"ros2://127.0.0.1?domain={DOMAIN}"}
LIBRARIES = {"nomad": "serial", "ros2": "cyclonedds"}


class Rehearsal:
    def __init__(self, backend, robot, world):
        self.robot = robot
        self.server = open_server(backend, world, robot, "right", 0)
        self.address, self.simulated = self.server.address, self.server.simulated
        self.commands = []  # (time, speed, turn rate)
        self.stall = 0.0  # the longest that the machine kept this process waiting
        self._obey, self.simulated.command = self.simulated.command, self._note
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def close(self):
        self._is_over.set()
        self._thread.join()

    @property
    def first_motion(self):
        return next(moment for moment, *command in self.commands if any(command))

    def seconds_to_stop(self, since):
        """The time from `since` to the final stop, less what the machine's load can explain."""
        deadline = time.monotonic() + 5
        while any(self.commands[-1][1:]) and time.monotonic() < deadline:
            time.sleep(0.01)
        last_motion = max(
            index for index, (_, *command) in enumerate(self.commands) if any(command)
        )
        return self.commands[last_motion + 1][0] - since - 3 * self.stall

    def _note(self, speed, turn_rate):
        self.commands.append((time.monotonic(), speed, turn_rate))
        self._obey(speed, turn_rate)

    def _spin(self):
        while not self._is_over.is_set():
            before = time.monotonic()
            self.server.spin()
            if self.commands and any(self.commands[-1][1:]):
                self.stall = max(self.stall, time.monotonic() - before - 0.05)
        self.server.close()


@pytest.fixture(autouse=True)
def _on_loopback(monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def domain():
    return DOMAIN


@pytest.fixture
def rehearse():
    """Starts a rehearsal. Its Nomad has no noise, and a short range so that its ring is quick."""
    started = []

    def start(protocol, robot=None, world="B", backend=None):
        if not find_spec(LIBRARIES[protocol]):
            pytest.skip(f"needs the extra {protocol}")
        robot = robot or sonargym.load_robot("nomad200").without_noise().but(
            sonar={"max_range": 1.3}
        )
        started.append(Rehearsal(backend or BACKENDS[protocol], robot, world))
        return started[-1]

    yield start
    for rehearsal in started:
        rehearsal.close()
