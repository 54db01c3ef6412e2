"""What the guard's process sends to the agent's. Each reply is a line of JSON."""

from typing import TypeAlias, TypedDict


class ReadingReply(TypedDict):
    """What the robot knows at the end of a control period."""

    ranges: list[float]  # m from each sensor
    ages: list[float]  # s since each range was measured
    odometry: tuple[float, float, float]  # x, y (m) and heading (rad), in the odometry's own frame
    speed: float  # m/s
    bumper: bool  # whether it has been pressed in this episode
    time: float  # s since the episode began
    note: str  # why the guard slowed or stopped the robot in this period, if it did


class FaultReply(TypedDict):
    """The robot is stopped until the next episode."""

    fault: str  # the cause


Reply: TypeAlias = ReadingReply | FaultReply
