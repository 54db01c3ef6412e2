import numpy as np
import pytest
import shapely

from sonargym import GoalSetup, TargetSetup, WallSetup
from sonargym.worlds.movers import Mover
from sonargym.worlds.world import Shape, World


@pytest.mark.parametrize(
    "task",
    [WallSetup.of("nomad200"), GoalSetup.of("seeker"), TargetSetup.of()],
)
@pytest.mark.parametrize(("times", "nearest"), [([0, 4], 0.4), ([50, 54], 1.0)])
def test_the_clearance_counts_a_mover_where_it_is_at_the_time(task, times, nearest):
    oncoming = Mover.along([(7, 1.6), (1, 1.6)], radius=0.2, material="brick", times=times)
    world = World("room", Shape(shapely.box(0, 0, 8, 5), "plaster"), movers=(oncoming,))
    track = np.array([(time, 3 + time / 2, 1, 0, 0.5) for time in np.arange(5.0)])
    expected = 100 * (nearest - task.robot.radius)
    assert task.measure(world, track)["clearance_cm"] == pytest.approx(expected)
