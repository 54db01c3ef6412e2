"""Converting a ROS 2 robot's time stamps to this computer's monotonic clock."""

import time
from collections import deque

CLOCK_MEMORY = 3.0  # s of odometry that the offset is estimated from


class RobotClock:
    """Estimates the offset between the clocks from the recent odometry that came quickest.

    Attributes:
        offset: Our clock's time less the robot's, s.
    """

    def __init__(self) -> None:
        self.offset = time.monotonic() - time.time()
        self._samples: deque[tuple[float, float]] = deque()  # arrival times and their offsets, s

    def update(self, stamp: float, now: float) -> None:
        """Take in the stamp of an odometry message.

        Args:
            stamp: On the robot's clock, s; 0 if the message has none.
            now: When it arrived, on our clock, s.
        """
        if stamp:
            self._samples.append((now, now - stamp))
            while self._samples[0][0] < now - CLOCK_MEMORY:
                self._samples.popleft()
            self.offset = min(offset for _, offset in self._samples)

    def local_time(self, stamp: float, now: float) -> float:
        """When a message was measured, on our clock (s); `now` if that is unknown.

        Args:
            stamp: On the robot's clock, s; 0 if the message has none.
            now: When it arrived, on our clock, s.
        """
        if stamp and self._samples:
            return min(stamp + self.offset, now)
        return now
