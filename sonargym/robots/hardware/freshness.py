"""Whether a link's odometry and ranges are recent enough to drive by."""

import math

import numpy as np

from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Link

STALE = 1.6  # control periods, or intervals of a slower input, after which an input is stale
SLOWEST_INPUT = 0.25  # s; an input that comes this regularly may be slower than the control rate
INTERVAL_DECAY = 0.9  # the share of an input's longest interval that is kept at each arrival


class FreshnessMonitor:
    """Learns how often each input arrives, and says which are overdue.

    Args:
        robot: Its control period sets how old an input may be.
        link: The link to watch.
    """

    def __init__(self, robot: Robot, link: Link) -> None:
        self._period = robot.period
        self._link = link
        inputs = 1 + len(link.ranges)  # the odometry, and then each range
        self._times = np.full(inputs, math.nan)  # s; when each input was last measured
        self._intervals = np.zeros(inputs)  # s; each input's longest recent interval

    @property
    def odometry_interval(self) -> float:
        """The longest recent interval between two readings of the odometry, s."""
        return self._intervals[0]

    def update(self) -> None:
        """Note what has arrived. Call it after each exchange."""
        times = np.append(self._link.motion.time, self._link.range_times)
        times[np.isinf(times)] = math.nan
        intervals = times - self._times
        is_regular = (intervals > 0) & (intervals < 1.2 * SLOWEST_INPUT)
        longest = np.maximum(intervals, INTERVAL_DECAY * self._intervals)
        self._intervals[is_regular] = longest[is_regular]
        self._times = times

    def problem(self, now: float) -> str:
        """What is wrong with the link or its inputs, or "" if nothing is.

        Args:
            now: The time, s.
        """
        link = self._link
        max_age = STALE * self._period
        max_odometry_age = max(max_age, STALE * self.odometry_interval)
        max_range_ages = np.maximum(max_age + link.ring_time, STALE * self._intervals[1:])
        stale_sensors = np.flatnonzero(link.range_times < now - max_range_ages).tolist()
        causes = []
        if link.motion.time < now - max_odometry_age:
            causes.append(link.why_stale(None))
        if stale_sensors:
            causes.append(link.why_stale(stale_sensors[0]))
        if len(stale_sensors) > 1:
            causes[-1] += f" (and {len(stale_sensors) - 1} more sensors)"
        return link.trouble or "; ".join(causes)
