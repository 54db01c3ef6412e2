"""The speed and the turn rate of a robot whose odometry may state them wrongly."""

import cmath
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonargym.compiled import Floats

CHECKING_TIME = 0.5  # s over which the twist is compared with the pose
DERIVING_TIME = 0.09  # s, at least, over which the pose is differenced
TOLERANCE = 0.1  # the share by which a twist may differ from the pose's change


class _Sample(NamedTuple):
    time: float  # s
    position: complex  # m
    heading: float  # rad
    velocity: complex  # m/s, as stated
    turn_rate: float  # rad/s, as stated


class VelocityEstimator:
    """Derives the rates from the pose, unless the twist accounts for the pose's recent change.

    A correct twist has less noise and lag. One that is zero or in the world's frame is not used.
    """

    def __init__(self) -> None:
        self._samples: deque[_Sample] = deque()

    def update(
        self, time: float, position: complex, heading: float, velocity: complex, turn_rate: float
    ) -> tuple[float, float]:
        """The speed (m/s) and the turn rate (rad/s).

        Args:
            time: When the odometry was measured, s.
            position: The pose's x + iy, m.
            heading: The pose's yaw, rad.
            velocity: The twist's x + iy, m/s; possibly NaN.
            turn_rate: The twist's z, rad/s; possibly NaN.
        """
        samples = self._samples
        while samples and samples[-1].time >= time:
            samples.pop()
        samples.append(_Sample(time, position, heading, velocity, turn_rate))
        while len(samples) > 2 and samples[1].time <= time - CHECKING_TIME:
            samples.popleft()
        if len(samples) == 1:
            is_stated = cmath.isfinite(velocity + turn_rate)
            return (velocity.real, turn_rate) if is_stated else (0.0, 0.0)
        columns = map(np.array, zip(*samples, strict=True))
        times, positions, headings, velocities, turn_rates = columns
        turns = np.diff(np.unwrap(headings))
        steps = np.diff(positions) * np.exp(-1j * (headings[:-1] + turns / 2))  # robot's frame
        return _rate(times, steps, velocities), _rate(times, turns, turn_rates)


def _rate(times: Floats, changes: NDArray[np.inexact], stated: NDArray[np.inexact]) -> float:
    """The latest stated rate if those rates add up to the changes, or else a derived one."""
    integral = ((stated[1:] + stated[:-1]) / 2 * np.diff(times)).sum()
    if abs(integral - changes.sum()) <= TOLERANCE * np.abs(changes).sum():
        return float(stated[-1].real)
    first = max(int(np.searchsorted(times, times[-1] - DERIVING_TIME, "right")) - 1, 0)
    return float(changes[first:].sum().real / (times[-1] - times[first]))
