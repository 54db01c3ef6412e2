"""The guard: it stands between the agent and the motors, and paces the control periods.

Stale data, a bad frame or a late agent causes a pause, which stops the robot at once. If the cause
clears within `max_pause`, the robot drives on. If not, it is a fault, and nothing moves until the
next `begin`.
"""

import logging
import math
import time
from collections.abc import Callable

import numpy as np

from sonargym.robots.description import Robot
from sonargym.robots.hardware.freshness import FreshnessMonitor
from sonargym.robots.hardware.guard_replies import FaultReply, ReadingReply, Reply
from sonargym.robots.hardware.link import Command, Link
from sonargym.robots.hardware.link_filter import LinkFilter
from sonargym.robots.hardware.motion_monitor import MotionMonitor

LATE = 0.6  # control periods after a reading, from which on the agent's command is late
START_TIME = 10.0  # s for every input to turn up
FIRST_TIME = 60.0  # s to wait for an agent's first answers, which may have to be compiled
JUMP = 0.5  # m that the odometry may move beyond what top speed explains
AT_REST = 0.02  # of the top speed: a robot that is no faster counts as standing
LATE_AGENT = "no command came in time: the agent hangs, is too slow or has finished"


def max_pause(robot: Robot) -> float:
    """How many seconds a pause may last before it is a fault.

    Args:
        robot: The robot that is driven.
    """
    return max(0.75, 2 * robot.period)


class Guard:
    """Passes an agent's commands on to a robot, for as long as that is safe.

    Args:
        robot: The robot's description, with its limits.
        link: The connection to the robot.
        clock: Gives the time (s) on the clock that the link dates its inputs by.

    Attributes:
        due: When the current control period ends (s); infinite between periods.
    """

    def __init__(
        self, robot: Robot, link: Link, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._robot = robot
        self._link = link
        self._clock = clock
        self._filter = LinkFilter(robot, link)
        self._freshness = FreshnessMonitor(robot, link)
        self.begin()

    def begin(self) -> None:
        """Come to rest. A reading follows when every input is fresh."""
        self.due = math.inf
        self._command: Command = None  # the agent's latest, within the limits
        self._command_count = 0
        self._monitor: MotionMonitor | None = None
        self._is_starting = True
        self._begun_at = self._clock()
        self._period_ended_at = -math.inf
        self._replied_at = math.inf  # when the reading went out that the agent has yet to answer
        self._paused_at = math.inf
        self._pause = ""  # the cause of the current pause
        self._fault = ""
        self._note = ""  # why the robot was slowed or stopped in this period
        self._has_bumped = False

    def drive(self, speed: float, turn_rate: float) -> None:
        """Drive within the robot's limits. A reading follows at the end of the period.

        Args:
            speed: Forwards, m/s.
            turn_rate: To the left, rad/s.
        """
        robot = self._robot
        now = self._clock()
        if math.isfinite(speed) and math.isfinite(turn_rate):
            self._command = (
                min(max(speed, 0.0), robot.speed_cap),
                min(max(turn_rate, -robot.max_turn_rate), robot.max_turn_rate),
            )
        else:
            self._fault = f"the command ({speed}, {turn_rate}) holds a NaN or an infinity"
        is_on_time = now < self._period_ended_at + LATE * robot.period
        period_start = self._period_ended_at if is_on_time else now
        self.due = period_start + robot.period
        self._replied_at = math.inf
        self._command_count += 1

    def tick(self) -> Reply | None:
        """Talk to the robot once. Returns a reading or a fault, if one is owed and ready."""
        link = self._link
        motion_before = link.motion
        was_paused = bool(self._pause)
        command = self._filtered(self._allowed_command(self._clock()))
        link.exchange(command)
        if self._pause and not was_paused:  # logged after the stop is sent, since logging can block
            logging.getLogger("sonargym").warning("sonargym: stopped the robot: %s", self._pause)
        now = self._clock()
        self._freshness.update()
        if self._is_starting:
            return self._try_to_start(now)

        self._has_bumped |= link.bumper
        jump = abs(link.motion.position - motion_before.position)
        if jump > JUMP + self._robot.max_speed * abs(link.motion.time - motion_before.time):
            self._fault = self._fault or f"the odometry jumped by {jump:.1f} m"
        if self._monitor and not self._fault:
            is_braked = bool(command and self._command and command[0] < self._command[0])
            self._fault = self._monitor.observe(now, command, is_braked)

        if self._fault and math.isfinite(self.due):
            link.exchange(None)
            self.due = math.inf
            return FaultReply(fault=self._fault)
        if now < self.due:
            return None
        self._period_ended_at = self.due
        self._replied_at = now
        self.due = math.inf
        return self._reading(now)

    def _allowed_command(self, now: float) -> Command:
        """The agent's command, or a stop. This is where a pause begins, ends or becomes a fault."""
        if self._command is None or self._fault or self._has_bumped:
            return None
        cause = self._freshness.problem(now)
        if not cause and now > self._replied_at + LATE * self._robot.period:
            cause = LATE_AGENT
        if cause and not self._pause:
            self._paused_at = now
        self._pause = cause
        if not cause:
            return self._command
        self._note = cause
        may_be_compiling = cause == LATE_AGENT and self._command_count == 1
        longest_pause = FIRST_TIME if may_be_compiling else max_pause(self._robot)
        if now > self._paused_at + longest_pause:
            self._fault = cause
        return None

    def _filtered(self, command: Command) -> Command:
        """The command at a safe speed. The filter runs for a stop too, to keep its memory."""
        speed, turn_rate = command or (0.0, 0.0)
        safe_speed = self._filter.safe_speed(self._clock(), speed, turn_rate)
        if safe_speed < speed:
            self._note = self._note or self._link.ambiguity or "braking for an obstacle"
        return None if command is None else (safe_speed, turn_rate)

    def _try_to_start(self, now: float) -> Reply | None:
        """The first reading once the robot is ready, or a fault once it has had its time."""
        robot = self._robot
        link = self._link
        obstacle = "the bumper is pressed" if link.bumper else link.ambiguity
        self._fault = self._freshness.problem(now) or obstacle
        if self._fault:
            longest_wait = START_TIME
        elif abs(link.motion.speed) > AT_REST * robot.max_speed:
            longest_wait = 0.5 + robot.max_speed / robot.max_acceleration  # to roll to a stop
        else:
            longest_wait = 0.0
        if now - self._begun_at < longest_wait:
            return None
        self._is_starting = False
        self._begun_at = now
        self._monitor = None if link.dry_run else MotionMonitor(robot, link, now)
        if self._fault:
            return FaultReply(fault=f"the robot is not ready: {self._fault}")
        return self._reading(now)

    def _reading(self, now: float) -> ReadingReply:
        link = self._link
        longest_extrapolation = max(self._robot.period, self._freshness.odometry_interval)
        motion = link.motion.at(min(now, link.motion.time + longest_extrapolation))
        note = self._note
        self._note = ""
        return ReadingReply(
            ranges=link.ranges.tolist(),
            ages=np.maximum(now - link.range_times, 0.0).tolist(),
            odometry=(motion.position.real, motion.position.imag, motion.heading),
            speed=motion.speed,
            bumper=self._has_bumped,
            time=now - self._begun_at,
            note=note,
        )
