"""A recording from above, as in the paper's Fig. 7: the path, the echoes and the line map."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sonargym.compiled import Floats, Points
from sonargym.deployment.playback import observations
from sonargym.deployment.recording import Recording
from sonargym.output.files import atomic

PICTURE_NAME = "map.png"
SHORTEST_LINE = 1.0  # robot radii


def echoes(recording: Recording) -> Points:
    """Each echo of the `recording` as x + iy (m), on its sensor's axis at the moment of firing."""
    robot = recording.opening.mission.robot
    steps = recording.steps
    times = np.array([step.time for step in steps])
    ranges = np.array([step.ranges for step in steps])
    fired_at = times[:, None] - np.array([step.ages for step in steps])
    x, y, heading = np.array([step.odometry for step in steps]).T
    position = np.interp(fired_at, times, x + 1j * y)
    facing = np.interp(fired_at, times, np.unwrap(heading))
    mount_x, mount_y, axis = robot.mounts.T
    from_robot = mount_x + 1j * mount_y + ranges * np.exp(1j * axis)
    points = position + np.exp(1j * facing) * from_robot
    is_new = np.diff(fired_at, axis=0, prepend=-np.inf) > robot.period / 10
    return points[is_new & (ranges < robot.sonar.max_range)]


def line_map(recording: Recording) -> Floats:
    """The walls that perception held along the `recording`, in metres; shape (n, 2, 2)."""
    task = recording.opening.mission.setup
    perception = task.perception(task.mapping_perception)
    maps = []
    for step, observation in zip(recording.steps, observations(recording, "timed"), strict=True):
        perception.update(observation)
        x, y, heading = step.odometry
        local_ends = perception.local_map() @ [1, 1j]
        maps.append(complex(x, y) + np.exp(1j * heading) * local_ends)
    ends = np.unique(np.concatenate(maps).round(3), axis=0)
    ends = ends[abs(ends[:, 0] - ends[:, 1]) > SHORTEST_LINE * task.robot.radius]
    return np.stack([ends.real, ends.imag], axis=-1)


def draw_recording(recording: Recording, path: Path) -> None:
    """Save the picture of a `recording` at `path`, whose suffix gives the format."""
    mission = recording.opening.mission
    figure = Figure((9.0, 6.5), dpi=120, layout="constrained")
    axes = figure.add_subplot(xlabel="m ahead of the start", ylabel="m to its left")
    axes.set_title("\n".join(recording.notes), parse_math=False)
    axes.set_aspect("equal", "datalim")
    points = echoes(recording)
    grey = "#8a8f98"
    axes.plot(points.real, points.imag, ".", color=grey, markersize=2, label="echoes", zorder=1)
    lines = list(line_map(recording))
    if lines:
        walls = LineCollection(lines, colors="#2f6fde", linewidths=0.8, alpha=0.5, label="line map")
        axes.add_collection(walls)
    x, y, _ = np.array([step.odometry for step in recording.steps]).T
    speeds = [100 * step.speed for step in recording.steps]  # cm/s
    top_speed = 100 * mission.top_speed
    marks = axes.scatter(x, y, s=9, c=speeds, cmap="plasma_r", vmin=0, vmax=top_speed, zorder=3)
    axes.plot(x[0], y[0], "o", color="#22a06b", markersize=8, label="start", zorder=4)
    guarded = [bool(step.note) for step in recording.steps]
    if any(guarded):
        label = "slowed or stopped by the guard"
        axes.plot(x[guarded], y[guarded], "x", color="red", label=label, zorder=5)
    if mission.goals:
        goal_x, goal_y = np.transpose(mission.goals)
        axes.plot(goal_x, goal_y, "*", color="#d92d73", markersize=14, label="goal", zorder=4)
    figure.colorbar(marks, label="speed, cm/s", shrink=0.7)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    with atomic(path) as draft:
        figure.savefig(draft)
