"""A simulated robot's fixed properties and its changing state."""

from sonargym.records import Record
from sonargym.rng import RandomStream
from sonargym.robots.drive import Motors


class Drive(Motors):
    """The base of a simulated robot."""

    radius: float  # m
    period: float  # s between commands
    distance_error: float  # the standard deviation of `Body.distance_bias`
    turn_error: float  # the standard deviation of `Body.turn_bias`
    drift: float  # rad/m; the standard deviation of `Body.drift`


class Body(Record):
    """The state of a simulated robot."""

    # `simulation.read` unpacks the fields up to `time` by their order.
    x: float  # m
    y: float  # m
    heading: float  # rad
    odometry_x: float  # m, in the frame that the robot started in
    odometry_y: float  # m
    odometry_heading: float  # rad, not wrapped
    speed: float  # m/s
    bumper: bool  # it touched something in the last period
    time: float  # s since the reset
    steps: int  # periods since the reset
    turn_rate: float  # rad/s
    distance_bias: float  # the odometry's error, as a share of the distance driven
    turn_bias: float  # the odometry's error, as a share of the angle turned
    drift: float  # rad that the odometry turns in error, per metre driven
    stream: RandomStream  # all the noise of its episode
