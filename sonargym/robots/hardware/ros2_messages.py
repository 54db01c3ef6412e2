"""The ROS 2 messages that are used, as DDS sees them.

Fields mean what ROS 2's own definitions say. Only their order and types go on the wire.
"""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from cyclonedds.idl import IdlStruct
from cyclonedds.idl.types import array, float32, float64, int32, sequence, uint8, uint32
from numpy.typing import NDArray

from sonargym.compiled import Points

# The datatypes of a PointField that can be read, and NumPy's names for them.
FLOAT32 = 7
FLOAT64 = 8
FLOAT_TYPES = {FLOAT32: "f4", FLOAT64: "f8"}


@dataclass
class Header(IdlStruct, typename="std_msgs::msg::dds_::Header_"):
    sec: int32
    nanosec: uint32
    frame_id: str

    @classmethod
    def at(cls, seconds: float, frame_id: str) -> Self:
        """A header with a stamp.

        Args:
            seconds: The time on the robot's clock.
            frame_id: The name of the frame that the message is in.
        """
        return cls(math.floor(seconds), int(seconds % 1 * 1e9), frame_id)

    @property
    def seconds(self) -> float:
        """The stamp, on the robot's clock."""
        return self.sec + 1e-9 * self.nanosec


@dataclass
class Vector3(IdlStruct, typename="geometry_msgs::msg::dds_::Vector3_"):
    x: float64 = 0.0
    y: float64 = 0.0
    z: float64 = 0.0


@dataclass
class Quaternion(IdlStruct, typename="geometry_msgs::msg::dds_::Quaternion_"):
    x: float64
    y: float64
    z: float64
    w: float64

    @property
    def yaw(self) -> float:
        """The heading (rad), or NaN if every component is 0."""
        if not (self.x or self.y or self.z or self.w):
            return math.nan
        sine = 2 * (self.w * self.z + self.x * self.y)
        cosine = self.w * self.w + self.x * self.x - self.y * self.y - self.z * self.z
        return math.atan2(sine, cosine)


@dataclass
class Twist(IdlStruct, typename="geometry_msgs::msg::dds_::Twist_"):
    linear: Vector3
    angular: Vector3

    @classmethod
    def of(cls, speed: float, turn_rate: float) -> Self:
        """The twist of a robot that drives in the plane.

        Args:
            speed: Forwards, m/s.
            turn_rate: To the left, rad/s.
        """
        return cls(Vector3(x=speed), Vector3(z=turn_rate))


@dataclass
class TwistStamped(IdlStruct, typename="geometry_msgs::msg::dds_::TwistStamped_"):
    header: Header
    twist: Twist


@dataclass
class Odometry(IdlStruct, typename="nav_msgs::msg::dds_::Odometry_"):
    header: Header
    child_frame_id: str
    position: Vector3
    orientation: Quaternion
    pose_covariance: array[float64, 36]
    twist: Twist
    twist_covariance: array[float64, 36]


@dataclass
class RangeFields(IdlStruct):
    header: Header
    radiation_type: uint8
    field_of_view: float32
    min_range: float32
    max_range: float32
    range: float32


@dataclass
class Range(RangeFields, typename="sensor_msgs::msg::dds_::Range_"):
    """The layout up to ROS 2 Humble. It reads the later layout too."""


@dataclass
class RangeWithVariance(RangeFields, typename="sensor_msgs::msg::dds_::Range_"):
    """The layout from ROS 2 Iron on. Write this one, since older readers ignore the last field."""

    variance: float32 = 0.0


@dataclass
class LaserScan(IdlStruct, typename="sensor_msgs::msg::dds_::LaserScan_"):
    header: Header
    angle_min: float32
    angle_max: float32
    angle_increment: float32
    time_increment: float32
    scan_time: float32
    range_min: float32
    range_max: float32
    ranges: sequence[float32]
    intensities: sequence[float32] = field(default_factory=list)


@dataclass
class Point32(IdlStruct, typename="geometry_msgs::msg::dds_::Point32_"):
    x: float32
    y: float32
    z: float32 = 0.0


@dataclass
class ChannelFloat32(IdlStruct, typename="sensor_msgs::msg::dds_::ChannelFloat32_"):
    name: str
    values: sequence[float32]


@dataclass
class PointCloud(IdlStruct, typename="sensor_msgs::msg::dds_::PointCloud_"):
    header: Header
    points: sequence[Point32]
    channels: sequence[ChannelFloat32] = field(default_factory=list)

    @classmethod
    def of(cls, header: Header, points: Points) -> Self:
        """A cloud in the plane.

        Args:
            header: Its stamp and frame.
            points: Each point's x + iy, m.
        """
        return cls(header, [Point32(point.real, point.imag) for point in points.tolist()])

    def planar_points(self) -> Points:
        """Each point's x + iy."""
        return np.array([complex(point.x, point.y) for point in self.points], complex)


@dataclass
class PointField(IdlStruct, typename="sensor_msgs::msg::dds_::PointField_"):
    name: str
    offset: uint32
    datatype: uint8
    count: uint32


@dataclass
class PointCloud2(IdlStruct, typename="sensor_msgs::msg::dds_::PointCloud2_"):
    header: Header
    height: uint32
    width: uint32
    fields: sequence[PointField]
    is_bigendian: bool
    point_step: uint32
    row_step: uint32
    data: sequence[uint8]
    is_dense: bool

    @classmethod
    def of(cls, header: Header, points: Points) -> Self:
        """A cloud in the plane.

        Args:
            header: Its stamp and frame.
            points: Each point's x + iy, m.
        """
        fields = [PointField(name, 4 * index, FLOAT32, 1) for index, name in enumerate("xyz")]
        table = np.column_stack([points.real, points.imag, np.zeros(len(points))]).astype("<f4")
        data = list(table.tobytes())
        return cls(
            header=header,
            height=1,
            width=len(points),
            fields=fields,
            is_bigendian=False,
            point_step=table[0].nbytes,
            row_step=len(data),
            data=data,
            is_dense=False,
        )

    def planar_points(self) -> Points:
        """Each point's x + iy; none unless the data holds them as floats, as `fields` says."""
        fields = {each.name: each for each in self.fields}
        shape = self.height, self.width
        strides = self.row_step, self.point_step

        def column(name: str) -> NDArray[np.floating]:
            kind = (">" if self.is_bigendian else "<") + FLOAT_TYPES[fields[name].datatype]
            return np.ndarray(shape, kind, bytes(self.data), fields[name].offset, strides).ravel()

        try:
            return np.column_stack([column("x"), column("y")]).astype(float).view(complex).ravel()
        except (KeyError, TypeError, ValueError):
            return np.empty(0, complex)


@dataclass
class Bool(IdlStruct, typename="std_msgs::msg::dds_::Bool_"):
    data: bool
