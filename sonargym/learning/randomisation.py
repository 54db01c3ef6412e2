"""Domain randomisation, so that what is learned isn't tied to one simulator."""

from dataclasses import replace

from numpy.random import Generator

from sonargym.tasks.task import Task

CHANCE = 0.4  # that each thing is made worse


def randomised(task: Task, rng: Generator) -> Task:
    """The task with some things worse or different; docs/training.md lists them."""
    robot = task.robot

    def sometimes(most: float) -> float:
        return rng.uniform(0, most) if rng.random() < CHANCE else 0.0

    robot = robot.but(
        latency=min(robot.latency + sometimes(0.5 * robot.period), 1.0),
        steering_lag=min(robot.steering_lag + sometimes(0.6 * robot.period), 5.0),
        sonar={
            "noise": min(robot.sonar.noise * (1 + sometimes(2.0)), 0.5),
            "ring_time": robot.sonar.ring_time or min(sometimes(2.5 * robot.period), 5.0),
            "edge_range": min(robot.sonar.edge_range * rng.uniform(0.3, 1.5), 100.0),
        },
    )
    top_speed = max(task.top_speed * (1 - sometimes(0.4)), 0.01 * robot.max_speed)
    return replace(task.varied(rng), robot=robot, top_speed=top_speed)
