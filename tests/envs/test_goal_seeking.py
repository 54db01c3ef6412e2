import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym import GoalSetup, InputError, cluttered_world, load_agent, load_world
from sonargym.envs.goal_seeking import GoalSeekingEnv
from sonargym.plane import Pose
from sonargym.robots.backend import Start, make_backend
from sonargym.worlds.routes import route_length, routes
from sonargym.worlds.world import Shape, World

ROOM = World(
    "room", Shape(shapely.box(0, 0, 10, 10), "glass"), (), Pose(5, 5, math.pi / 2), ((5, 8),)
)


def drive(env, act):
    observation, info = env.reset(seed=0)
    rewards, terminated, truncated = [], False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(act(observation))
        rewards.append(reward)
    return rewards, terminated, info


class RealRobot:
    """Has no true pose, stands where the env doesn't know, and its odometry isn't zeroed."""

    pose = None

    def __init__(self):
        self.simulator = make_backend("kinematic", GoalSetup.of().robot)
        self.step, self.close = self.simulator.step, self.simulator.close

    def reset(self, start):
        self.simulator.reset(Start(ROOM, Pose(3, 3, 0), 0))
        self.step(0.0, math.pi / 2)
        self.step(0.0, math.pi / 2)
        return self.step(0.0, math.pi / 2)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(1, 9), st.floats(1, 9), st.floats(-math.pi, math.pi))
def test_the_bearing_and_distance_point_at_the_nearest_goal(x, y, heading):
    goals = ((2.0, 8.3), (9.1, 1.0))
    env = GoalSeekingEnv(replace(ROOM, goals=goals), backend="kinematic")
    env.reset(seed=0, options={"pose": (x, y, heading)})
    (*_, bearing, distance), _, _, _, info = env.step((1, 0.7))
    x, y, heading = info["pose"]
    seen = x + distance * math.cos(heading + bearing), y + distance * math.sin(heading + bearing)
    assert seen == pytest.approx(min(goals, key=lambda goal: math.dist(goal, (x, y))), abs=1e-5)


def test_sensor_0_looks_right_from_the_hull_and_hears_even_glass_at_a_slant():
    env = GoalSeekingEnv(ROOM, backend="kinematic", noise=False)
    ranges = env.reset(options={"pose": (5, 0.5, 0)})[0][:8]
    assert ranges[:3] == pytest.approx(
        [0.5 / math.cos(k * math.pi / 7) - 0.14 for k in range(3)], abs=1e-5
    )
    assert ranges[3:] == pytest.approx(1.2)


@pytest.mark.parametrize("backend", ["kinematic", "bullet"])
def test_arriving_ends_the_episode_and_every_step_towards_it_pays(backend):
    rewards, terminated, info = drive(
        GoalSeekingEnv(ROOM, backend=backend, noise=False), lambda _: (1, 0)
    )
    assert terminated and info["is_success"] and not info["bumper"]
    assert len(rewards) == 29  # 5 cm in the first step, then 10 cm in each, to within 20 cm of 3 m
    assert min(rewards) > 0.3 and rewards[-1] > 20


def test_standing_still_is_truncated_after_300_steps():
    rewards, terminated, info = drive(
        GoalSeekingEnv("slalom", backend="kinematic", noise=False), lambda _: (-1, 0)
    )
    assert (len(rewards), terminated, info["is_success"]) == (300, False, False)
    assert info["pose"] == pytest.approx((1, 3, 0))


def test_routes_lead_round_the_walls():
    ways = routes(load_world("slalom"), 0.14)
    corners = [(1, 3), (2.4, 6), (2.8, 6), (4.6, 4.4), (8, 4.4), (8.8, 2.8)]
    assert 1.0 < route_length(ways, 1.0, 3.0) / shapely.LineString(corners).length < 1.15
    assert route_length(ways, 7.4, 2.8) > route_length(
        ways, 6.6, 2.8
    )  # the way out of the cup is backwards


def test_a_goal_is_given_from_the_start():
    assert GoalSeekingEnv(ROOM, goal=(2, 1), backend="kinematic").world.goals[0] == pytest.approx(
        (4, 7)
    )


def test_a_real_robot_reaches_its_goal_by_odometry():
    robot = RealRobot()
    rewards, _, info = drive(GoalSeekingEnv(goal=(2, -1.5), backend=robot), load_agent("human").act)
    assert info["is_success"] and "pose" not in info and sum(rewards) > 30
    assert math.dist(robot.simulator.pose[:2], (4.5, 5)) <= 0.2


def test_a_real_robot_has_no_goal_by_default():
    with pytest.raises(InputError, match="needs a goal"):
        GoalSeekingEnv(backend=RealRobot())


@pytest.mark.parametrize(
    ("goals", "goal", "message"),
    [
        ((), None, "has no goal.*--goal.*import-map"),
        (((8.4, 1.8), (2.3, 5.0)), None, r"the goal \(2.3, 5\) is inside a wall"),
        (((5.2, 5.0),), None, "no way from the start to a goal"),
        ((), (-5, 0), "out of bounds"),
        ((), (1, math.nan), "goal must be 2 values"),
        ((), "12", "goal must be 2 values"),
    ],
)
def test_a_bad_goal_is_refused(goals, goal, message):
    with pytest.raises(InputError, match=message):
        GoalSeekingEnv(
            replace(load_world("three-goals"), goals=goals), goal=goal, backend="kinematic"
        )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**9), st.sampled_from(["seeker", "nomad200"]))
def test_a_cluttered_layout_is_seeded_blocked_and_solvable(seed, robot):
    setup = GoalSetup.of(robot)
    world = setup.load_world(f"cluttered-{seed}")
    assert np.array_equal(world.edges, cluttered_world(seed, setup.size).edges)
    line = shapely.LineString([world.start[:2], world.goals[0]])
    assert line.length >= 7 * setup.size and not world.free_space.contains(line)
    assert (
        line.length < route_length(routes(world, setup.robot.radius), *world.start[:2]) < math.inf
    )
