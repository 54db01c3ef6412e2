"""Robot descriptions: size, limits, sensors and imperfections. Metres and seconds."""

import math
import os
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from sonargym.arguments import checked
from sonargym.errors import choose
from sonargym.file_kinds import expecting
from sonargym.robots.topics import Topics
from sonargym.storage import Schema, blaming, locate, shipped
from sonargym.yaml_file import YamlFile

FOLDER = Path(__file__).parent / "shipped"
SHIPPED = shipped(FOLDER, ".yaml")
MODELS = [name for name in shipped(FOLDER, ".urdf") if not name.endswith("-wheels")]
SAFE_SPEED = 0.38  # m/s; the speed cap of the paper's real Nomad
SAFE_SHARE = 0.625  # the speed cap of the paper's real Nomad, as a share of its top speed
MAX_SENSORS = 128
MAX_RAYS = 64  # in a sensor's cone


class Sensor(Schema):
    """Where a transducer faces (0° is ahead, 90° is left), and where it sits if not on the hull."""

    angle_deg: float = Field(ge=-360, le=360)
    x: float | None = None
    y: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_angle(cls, entry: object) -> object:
        return {"angle_deg": entry} if isinstance(entry, str | int | float) else entry

    @model_validator(mode="after")
    def _has_both_coordinates(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both x and y, or neither")
        return self


class Sonar(Schema):
    """A robot's range sensors, which all have the same settings."""

    sensors: tuple[Sensor, ...] = Field(min_length=1, max_length=MAX_SENSORS)
    min_range: float = Field(default=0.0, ge=0)
    max_range: float = Field(gt=0, le=100)
    cone_deg: float = Field(default=25.0, ge=0, le=90)  # full width
    rays: int = Field(default=7, ge=1, le=MAX_RAYS)  # in each cone
    specular: bool = True  # if not, every ray echoes from whatever it meets
    bounces: int = Field(default=2, ge=0, le=8)
    edge_range: float = Field(default=1.0, ge=0, le=100)  # within which a convex corner echoes
    edge_probability: float = Field(default=0.9, ge=0, le=1)  # that it does so, on each ping
    noise: float = Field(default=0.01, ge=0, le=0.5)  # standard deviation, as a share of the range
    resolution: float = Field(default=0.0, ge=0)  # readings are rounded to this
    ring_time: float = Field(default=0.0, ge=0, le=5)  # to fire each in turn; 0 fires all at once

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        if self.min_range >= self.max_range:
            raise ValueError("min_range must be less than max_range")
        return self


class Odometry(Schema):
    """Standard deviations of the biases that are drawn once per run."""

    distance_error: float = Field(default=0.01, ge=0, le=0.2)  # share of the distance driven
    turn_error: float = Field(default=0.01, ge=0, le=0.2)  # share of the angle turned
    drift_deg: float = Field(default=0.1, ge=0, le=30)  # per metre driven


class Robot(Schema):
    """A round robot that drives forwards and turns."""

    name: str
    model: Annotated[str, AfterValidator(lambda name: choose("model", name, MODELS))] = "nomad200"
    radius: float = Field(ge=0.01, le=2)
    max_speed: float = Field(gt=0, le=5)
    safe_speed: float | None = Field(default=None, gt=0, le=5)  # see `speed_cap`
    max_acceleration: float = Field(gt=0, le=1000)
    max_turn_rate_deg: float = Field(gt=0, le=1000)
    control_rate: float = Field(ge=0.5, le=100)  # Hz
    wall_distance: float = Field(gt=0, le=5)  # from the hull, by default
    latency: float = Field(default=0.0, ge=0, le=1)  # until a command takes effect
    steering_lag: float = Field(default=0.0, ge=0, le=5)  # time constant of the turn rate
    sonar: Sonar
    odometry: Odometry = Field(default_factory=Odometry)
    ros2: Topics | None = None

    @model_validator(mode="after")
    def _carries_its_sensors(self) -> Self:
        for index, (x, y, _) in enumerate(self.mounts):
            if math.hypot(x, y) > self.radius + 1e-6:
                raise ValueError(f"sensor {index} sits outside the radius of {self.radius:g} m")
        self.topics.range_topics(len(self.sonar.sensors))
        return self

    @property
    def period(self) -> float:
        """Seconds between commands."""
        return 1.0 / self.control_rate

    @property
    def max_turn_rate(self) -> float:
        """In rad/s."""
        return math.radians(self.max_turn_rate_deg)

    @property
    def speed_cap(self) -> float:
        """The most (m/s) that a real robot is driven at; cautious unless `safe_speed` is given."""
        cautious = min(SAFE_SPEED, SAFE_SHARE * self.max_speed)
        return min(self.safe_speed or cautious, self.max_speed)

    @property
    def topics(self) -> Topics:
        """The `ros2` settings, or else the defaults."""
        return self.ros2 or Topics()

    @property
    def mounts(self) -> NDArray[np.float64]:
        """A row of x, y and angle (rad) for each sensor, in the robot's frame."""
        rows = []
        for sensor in self.sonar.sensors:
            angle = math.radians(sensor.angle_deg)
            if sensor.x is None or sensor.y is None:
                rows.append((self.radius * math.cos(angle), self.radius * math.sin(angle), angle))
            else:
                rows.append((sensor.x, sensor.y, angle))
        return np.array(rows, float)

    def but(self, **changes: Any) -> "Robot":
        """A checked copy with some settings changed.

        Args:
            **changes: Keys of a robot file. A section keeps the keys that its dict leaves out, as
                in `robot.but(latency=0.2, sonar={"noise": 0.03})`.
        """
        content = self.model_dump()
        for key, value in self.checked_changes(changes).items():
            content[key] = (content.get(key) or {}) | value if isinstance(value, dict) else value
        with blaming(f"robot {self.name!r}"):
            return Robot.model_validate(content)

    def without_noise(self) -> "Robot":
        """The same robot with exact ranges and odometry. Reflection stays."""
        exact = {"noise": 0, "resolution": 0, "edge_probability": 1}
        return self.but(sonar=exact, odometry=dict.fromkeys(Odometry.model_fields, 0))


RobotLike: TypeAlias = Robot | str | os.PathLike[str]


@checked
def load_robot(robot: RobotLike) -> Robot:
    """Read a robot's description.

    Args:
        robot: A shipped robot's name, a robot file, or a `Robot`, which is returned as it is.
    """
    if isinstance(robot, Robot):
        return robot
    path = locate("robot", robot, SHIPPED)
    with expecting("robot", path):
        file = YamlFile(path)
        file.content.setdefault("name", path.stem)
        return file.parse(Robot)
