import numpy as np
import pytest

from sonargym import InputError, evaluate, load_agent, load_robot


@pytest.mark.parametrize(
    "setup",
    [{}, {"side": "left"}, {"wall_distance": 0.8, "top_speed": 0.3}, {"robot": "pioneer3dx"}],
    ids=str,
)
def test_it_laps_near_the_wall_in_any_setup(setup):
    evaluation = evaluate(
        "pid", [f"roomy-{number}" for number in range(8)], runs=1, backend="kinematic", **setup
    )
    wanted, laps = (
        evaluation.task,
        [run.metrics for runs in evaluation.runs.values() for run in runs],
    )
    laps = list(filter(None, laps))
    assert len(laps) >= 6
    assert np.mean([lap["error_cm"] for lap in laps]) < 15 * wanted.wall_distance
    assert np.mean([lap["speed_cm_s"] for lap in laps]) > 80 * wanted.top_speed


def test_a_run_leaves_nothing_behind():
    fresh = evaluate("PID", "generated-2", runs=1, backend="kinematic").runs["pid", "generated-2"]
    used = evaluate("pid", ["generated-1", "generated-2"], runs=1, backend="kinematic").runs[
        "pid", "generated-2"
    ]
    assert np.array_equal(fresh[0].track, used[0].track)


def test_it_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="for the task 'wall', not 'goal'"):
        evaluate("pid", task="goal")
    with pytest.raises(InputError, match="not the ranges of the robot"):
        load_agent("pid").act(np.zeros(4))
    with pytest.raises(InputError, match=r"nor one of .*pid, random"):
        load_agent("pdi")


def test_a_small_robot_laps_from_a_start_that_was_placed_for_the_nomad():
    sizes = {"radius": 0.075, "wall_distance": 0.12, "max_speed": 0.2, "max_turn_rate_deg": 90}
    small = load_robot("nomad200").but(**sizes, sonar={"min_range": 0.02})
    assert (
        evaluate("pid", "B", runs=2, backend="kinematic", robot=small).results[0]["completed"] == 2
    )
