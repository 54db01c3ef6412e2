"""The guard: it stands between the agent and the motors, and paces the control periods.

A doubt (stale data, a bad frame, a late agent) stops the robot at once. If it clears within
`patience`, the robot drives on; if not, it is a fault, and nothing moves until the next `begin`.
"""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from sonargym.robots.description import Robot
from sonargym.robots.hardware.link import Command, Link
from sonargym.robots.hardware.link_filter import LinkFilter
from sonargym.robots.hardware.motion_monitor import MotionMonitor

STALE = 1.6  # control periods that an input may be overdue
SLOWEST_INPUT = 0.25  # s; an input that comes this regularly may be slower than the control rate
LATE = 0.6  # control periods from a reading to the agent's answer
START_TIME = 10.0  # s for every input to turn up
FIRST_TIME = 60.0  # s of patience with an agent's first answers, which may have to be compiled
JUMP = 0.5  # m that the odometry may move beyond what top speed explains
LATE_AGENT = "no command came in time: the agent hangs, is too slow or has finished"


def patience(robot: Robot) -> float:
    """How many seconds a doubt may last."""
    return max(0.75, 2 * robot.period)


class Guard:
    def __init__(
        self, robot: Robot, link: Link, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._robot, self._link, self._clock = robot, link, clock
        self._filter = LinkFilter(robot, link)
        self._input_times = np.full(
            1 + len(link.ranges), math.nan
        )  # the odometry's, then the ranges'
        self._intervals = np.zeros(len(self._input_times))  # s that each has lately taken to arrive
        self.begin()

    def begin(self) -> None:
        """Come to rest. A reading follows when every input is fresh."""
        self._command: Command = None
        self._monitor: MotionMonitor | None = None
        self._begun_at, self._is_starting = self._clock(), True
        self.due = self._doubted_at = self._answered_at = math.inf  # `due` is when the period ends
        self._ended_at = -math.inf
        self._fault = self._doubt = self._note = ""
        self._bumped, self._commands = False, 0

    def drive(self, speed: float, turn_rate: float) -> None:
        """Drive within the limits. A reading follows at the end of the period."""
        robot, now = self._robot, self._clock()
        if math.isfinite(speed) and math.isfinite(turn_rate):
            top_turn = robot.max_turn_rate
            self._command = (
                min(max(speed, 0.0), robot.speed_cap),
                min(max(turn_rate, -top_turn), top_turn),
            )
        else:
            self._fault = f"the command ({speed}, {turn_rate}) holds a NaN or an infinity"
        self.due = (
            self._ended_at if now < self._ended_at + LATE * robot.period else now
        ) + robot.period
        self._answered_at = math.inf
        self._commands += 1

    def tick(self) -> dict[str, Any] | None:
        """Talk to the robot once. Returns a reading or a fault, if one is owed and ready."""
        link, before, doubted = self._link, self._link.motion, self._doubt
        command = self._filtered(self._allowed(self._clock()))
        link.exchange(command)
        if self._doubt and not doubted:  # only now, since a terminal can block
            logging.getLogger("sonargym").warning("sonargym: stopped the robot: %s", self._doubt)
        now = self._clock()
        self._time_inputs()
        if self._is_starting:
            return self._start(now)
        self._bumped |= link.bumper
        jump = abs(link.motion.place - before.place)
        if jump > JUMP + self._robot.max_speed * abs(link.motion.time - before.time):
            self._fault = self._fault or f"the odometry jumped by {jump:.1f} m"
        if self._monitor and not self._fault:
            is_braked = bool(command and self._command and command[0] < self._command[0])
            self._fault = self._monitor.observe(now, command, is_braked)
        if self._fault and math.isfinite(self.due):
            link.exchange(None)
            self.due = math.inf
            return {"fault": self._fault}
        if now < self.due:
            return None
        self._ended_at, self._answered_at, self.due = self.due, now, math.inf
        return self._reading(now)

    def _allowed(self, now: float) -> Command:
        if self._command is None or self._fault or self._bumped:
            return None
        doubt = self._bad_input(now) or (
            LATE_AGENT if now > self._answered_at + LATE * self._robot.period else ""
        )
        if doubt and not self._doubt:
            self._doubted_at = now
        self._doubt = doubt
        if doubt:
            self._note = doubt
            is_first = doubt == LATE_AGENT and self._commands == 1
            if now > self._doubted_at + (FIRST_TIME if is_first else patience(self._robot)):
                self._fault = doubt
            return None
        return self._command

    def _filtered(self, command: Command) -> Command:
        speed, turn_rate = command or (0.0, 0.0)
        safe_speed = self._filter.safe_speed(self._clock(), speed, turn_rate)
        if safe_speed < speed:
            self._note = self._note or self._link.ambiguity or "braking for an obstacle"
        return command and (safe_speed, turn_rate)

    def _time_inputs(self) -> None:
        times = np.append(self._link.motion.time, self._link.range_times)
        times[np.isinf(times)] = math.nan
        intervals = times - self._input_times
        is_regular = (intervals > 0) & (intervals < 1.2 * SLOWEST_INPUT)
        self._intervals[is_regular] = np.maximum(intervals, 0.9 * self._intervals)[is_regular]
        self._input_times = times

    def _bad_input(self, now: float) -> str:
        link = self._link
        overdue = STALE * self._robot.period
        is_stale = link.motion.time < now - max(overdue, STALE * self._intervals[0])
        oldest = now - np.maximum(overdue + link.ring_time, STALE * self._intervals[1:])
        silent = np.flatnonzero(link.range_times < oldest).tolist()
        causes = [link.silence(each) for each in [None] * int(is_stale) + silent[:1]]
        more = f" (and {len(silent) - 1} more sensors)" if len(silent) > 1 else ""
        return link.trouble or "; ".join(causes) + more

    def _start(self, now: float) -> dict[str, Any] | None:
        robot, link, waited = self._robot, self._link, now - self._begun_at
        obstacle = "the bumper is pressed" if link.bumper else link.ambiguity
        self._fault = self._bad_input(now) or obstacle
        is_rolling = abs(link.motion.speed) > 0.02 * robot.max_speed
        if waited < (
            START_TIME
            if self._fault
            else is_rolling * (0.5 + robot.max_speed / robot.max_acceleration)
        ):
            return None
        self._is_starting, self._begun_at = False, now
        self._monitor = None if link.dry_run else MotionMonitor(robot, link, now)
        return (
            {"fault": f"the robot is not ready: {self._fault}"}
            if self._fault
            else self._reading(now)
        )

    def _reading(self, now: float) -> dict[str, Any]:
        link = self._link
        horizon = max(self._robot.period, self._intervals[0])
        motion = link.motion.at(min(now, link.motion.time + horizon))
        note, self._note = self._note, ""
        return {
            "ranges": link.ranges.tolist(),
            "ages": np.maximum(now - link.range_times, 0.0).tolist(),
            "odometry": (motion.place.real, motion.place.imag, motion.heading),
            "speed": motion.speed,
            "bumper": self._bumped,
            "time": now - self._begun_at,
            "note": note,
        }
