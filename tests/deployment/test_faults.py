"""Faults, through the guard's process and a real link.

Each must give a stop in time, its cause, and a whole recording.
"""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium
import pytest
import shapely

import sonargym
from sonargym.deployment.recording import load_recording
from sonargym.deployment.run_robot import run_robot
from sonargym.plane import Pose
from sonargym.robots.hardware.link import RobotFault
from sonargym.worlds.world import Shape, World

TWO_PERIODS = 2 / 3


class Saboteur:
    """Speeds up, and at its third action does the harm."""

    def __init__(self, harm):
        self.harm, self.actions = harm, 0

    def act(self, observation):
        self.actions += 1
        if self.actions != 3:
            return 0.3, 0.0
        self.harmed_at = time.monotonic()
        return self.harm() or (0.3, 0.0)


def run_into(rehearsal, harm, cause, error=RobotFault, outcome="fault"):
    """The moment of the harm, once the run has ended as it should."""
    agent = Saboteur(harm)
    with pytest.raises(error, match=cause):
        run_robot(agent, rehearsal.address, robot=rehearsal.robot, seconds=20, out="run")
    recording = load_recording("run")
    assert recording.ending.outcome == outcome
    assert (
        recording.ending.cause
        == json.loads(Path("run/report.json").read_text())["run"]["cause"]
        != ""
    )
    assert len(recording.steps) in (agent.actions, agent.actions + 1)
    assert len(Path("run/recording.jsonl").read_text().splitlines()) == len(recording.steps) + 2
    assert Path("run/map.png").exists()
    return agent.harmed_at


def test_a_silent_sensor(rehearse):
    rehearsal = rehearse("ros2")
    server, publish = rehearsal.server, rehearsal.server.publish_range

    def harm():
        server.publish_range = lambda stamp, sensor: sensor == 5 or publish(stamp, sensor)

    assert (
        rehearsal.seconds_to_stop(run_into(rehearsal, harm, "sensor 5 .* /sonar_5 has gone silent"))
        < TWO_PERIODS
    )


def test_silent_odometry(rehearse):
    rehearsal = rehearse("ros2")

    def harm():
        rehearsal.server.publish_odometry = lambda *_: None

    assert (
        rehearsal.seconds_to_stop(run_into(rehearsal, harm, "odometry .* /odom has gone silent"))
        < TWO_PERIODS
    )


@pytest.mark.parametrize(
    ("protocol", "cause"), [("nomad", "link to the robot is lost"), ("ros2", "no link|stale")]
)
def test_a_server_that_dies(rehearse, protocol, cause):
    rehearsal = rehearse(protocol)
    run_into(rehearsal, rehearsal.close, cause)
    if protocol == "nomad":  # no stop can be sent, so the time-out that was set has to do
        assert rehearsal.simulated.timeout == 1


def test_corrupt_frames(rehearse):
    rehearsal = rehearse("nomad")
    answer = rehearsal.server.answer

    def harm():
        rehearsal.server.answer = lambda *request: answer(*request)[:-1] + b"?"

    assert rehearsal.seconds_to_stop(run_into(rehearsal, harm, "corrupt frame")) < TWO_PERIODS


def test_reversed_motors(rehearse):
    rehearsal = rehearse("ros2")
    simulated = rehearsal.simulated
    publish = rehearsal.server.publish_odometry

    def publish_backwards(stamp, turn_rate):
        """The simulator can't reverse, so its odometry is mirrored, but not its twist."""
        reading = simulated.reading
        simulated.reading = reading._replace(
            odometry=reading.odometry._replace(x=-reading.odometry.x)
        )
        publish(stamp, turn_rate)
        simulated.reading = reading

    rehearsal.server.publish_odometry = publish_backwards
    with pytest.raises(RobotFault, match="motors reversed"):
        run_robot(lambda _: (1, 0), rehearsal.address, robot=rehearsal.robot, seconds=20)
    assert rehearsal.seconds_to_stop(rehearsal.first_motion) < 2


def test_a_reversed_turn(rehearse):
    rehearsal = rehearse("nomad")
    obey = rehearsal.simulated.command
    rehearsal.simulated.command = lambda speed, turn_rate: obey(speed, -turn_rate)
    with pytest.raises(RobotFault, match="turns the other way"):
        run_robot(lambda _: (0, 0.5), rehearsal.address, robot=rehearsal.robot, seconds=20)
    assert rehearsal.seconds_to_stop(rehearsal.first_motion) < 2


def test_pushing_against_what_gives_no_echo(rehearse):
    facing_wall = World("box", Shape(shapely.box(-3, -3, 0.5, 3), "plaster"), (), Pose(0, 0, 0))
    rehearsal = rehearse(
        "ros2", sonargym.load_robot("nomad200").but(sonar={"sensors": [180]}), facing_wall
    )
    with pytest.raises(RobotFault, match="pushing against an obstacle"):
        run_robot(lambda _: (1, 0), rehearsal.address, robot=rehearsal.robot, seconds=20)
    assert rehearsal.simulated.bumps


def test_ranges_in_centimetres(rehearse):
    robot = sonargym.load_robot("nomad200")
    rehearsal = rehearse("ros2", robot.but(sonar={"min_range": 2, "max_range": 100}))
    with pytest.raises(RobotFault, match=r"/sonar_\d+ states limits of 2 to 100.*centimetres"):
        run_robot("pid", rehearsal.address, robot=robot, seconds=20)
    assert not any(speed for _, speed, _ in rehearsal.commands)


def test_a_hung_agent(rehearse):
    rehearsal, release = rehearse("nomad"), threading.Event()
    try:
        assert (
            rehearsal.seconds_to_stop(run_into(rehearsal, release.wait, "the agent hangs"))
            < TWO_PERIODS
        )
    finally:
        release.set()


@pytest.mark.parametrize(
    ("harm", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: (math.nan, 0), "NaN")]
)
def test_a_failing_agent(rehearse, harm, cause):
    rehearsal = rehearse("nomad")
    assert rehearsal.seconds_to_stop(run_into(rehearsal, harm, cause)) < TWO_PERIODS


def test_a_bump(rehearse):
    rehearsal = rehearse("nomad")
    state = rehearsal.server.state

    def harm():
        rehearsal.server.state = lambda: state()._replace(bumper=1 << 19)

    assert (
        rehearsal.seconds_to_stop(run_into(rehearsal, harm, "bumper was hit", outcome="bump"))
        < TWO_PERIODS
    )


@pytest.mark.parametrize(
    ("name", "protocol"), [("SIGINT", "nomad"), ("SIGTERM", "ros2"), ("SIGHUP", "nomad")]
)
def test_a_signal(rehearse, name, protocol):
    rehearsal, number = rehearse(protocol), signal.Signals[name]
    handler = signal.getsignal(number)
    harmed_at = run_into(
        rehearsal, lambda: os.kill(os.getpid(), number), name, KeyboardInterrupt, "interrupted"
    )
    assert rehearsal.seconds_to_stop(harmed_at) < TWO_PERIODS
    assert signal.getsignal(number) == handler


@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
def test_the_guard_outlasts_a_killed_or_frozen_program(rehearse, name):
    rehearsal = rehearse("ros2")
    script = Path(__file__).parents[2] / "scripts" / "run_robot.py"
    Path("agent.py").write_text("def onward(observation):\n    return 0.3, 0.0\n")
    command = [
        sys.executable,
        script,
        "agent.py:onward",
        "--backend",
        rehearsal.address,
        "--out",
        "run",
    ]
    command += ["--robot", "nomad200"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as program:
        try:
            next(line for line in program.stderr if "action" in line)
            program.send_signal(signal.Signals[name])
            assert rehearsal.seconds_to_stop(time.monotonic()) < TWO_PERIODS
        finally:
            program.kill()
    recording = load_recording("run")
    assert recording.ending.outcome == "unfinished"
    assert len(recording.steps) >= 2


def test_an_env_is_safe_without_run_robot(rehearse):
    rehearsal = rehearse("nomad")
    with gymnasium.make(
        "sonargym/WallFollowing-v0", backend=rehearsal.address, robot=rehearsal.robot
    ) as env:
        env.reset()
        for _ in range(2):
            env.step([1.0, 0.0])
        assert rehearsal.seconds_to_stop(time.monotonic()) < TWO_PERIODS  # since no step follows
        env.reset()
        env.step([1.0, 0.0])
        assert rehearsal.commands[-1][1] > 0
    assert rehearsal.commands[-1][1:] == (0, 0)
    assert 0.37 < max(speed for _, speed, _ in rehearsal.commands) <= 0.38
    with pytest.raises(RobotFault, match="reset"):
        env.step([1.0, 0.0])
