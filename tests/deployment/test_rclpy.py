"""The `ros2` backend against real rclpy on Fast DDS.

RCLPY_PYTHON names a Python that has it; see .ci/run.
"""

import json
import os
import subprocess
from pathlib import Path

import gymnasium
import pytest

import sonargym

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif("RCLPY_PYTHON" not in os.environ, reason="RCLPY_PYTHON is not set")


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("stamped", "ranges=sonar_{}"),
        ("plain", "scan=scan"),
        ("plain", "cloud=sonar"),
        ("plain", "cloud=sonar_pointcloud2"),
    ],
)
def test_driving_a_robot_on_rclpy(monkeypatch, domain, command, source):
    from sonargym.robots.hardware.ros2_node import ON_LOOPBACK

    # Only the user's own settings keep this on loopback,
    # and they lack what Fast DDS's data needs to arrive.
    Path("cyclone.xml").write_text(
        f'<CycloneDDS><Domain Id="any">{ON_LOOPBACK}</Domain></CycloneDDS>'
    )
    monkeypatch.setenv("CYCLONEDDS_URI", Path("cyclone.xml").resolve().as_uri())
    monkeypatch.delenv("ROS_LOCALHOST_ONLY")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    settings = {
        "FASTDDS_DEFAULT_PROFILES_FILE": str(HERE / "fastdds-loopback.xml"),
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(HERE / "fastdds-loopback.xml"),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "ROS_LOG_DIR": str(Path.cwd()),
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "PYTHONPATH": "",
    }
    robot = sonargym.load_robot("nomad200").but(
        radius=0.2, sonar={"sensors": [0, 90, 180, -90], "cone_deg": 10}
    )
    backend = f"ros2?namespace=rover&bumper=bumper&{source}"
    peer = [os.environ["RCLPY_PYTHON"], HERE / "rclpy_robot.py", command]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(peer, env=os.environ | settings, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        with gymnasium.make(
            "sonargym/WallFollowing-v0", backend=backend, robot=robot, observation="timed"
        ) as env:
            env.reset()
            for _ in range(4):
                observation, _, terminated, _, info = env.step([1.0, 0.0])
            x, y, _ = env.unwrapped.reading.odometry
            env.step([1.0, -0.5])
        commands = [json.loads(line) for line in process.communicate()[0].splitlines()]

    assert not terminated
    assert info["ranges"][[0, 1, 3]] == pytest.approx([6.47, 1.25, 0.15], abs=1e-3)
    assert info["ranges"][2] == pytest.approx(2.5 + x, abs=0.2)
    assert x > 0.2
    assert y == pytest.approx(0, abs=1e-6)
    if command == "stamped":
        assert observation[-3] - observation[-4] == pytest.approx(
            0.2, abs=0.1
        )  # the late range is that much older
    speeds, turn_rates, ages = zip(*commands, strict=True)
    assert max(speeds) == 0.38
    assert min(turn_rates) == pytest.approx(-robot.max_turn_rate / 2)
    assert commands[-1][:2] == [0, 0]
    assert abs(sorted(ages)[len(ages) // 2]) < 0.5  # stamped by the robot's clock
