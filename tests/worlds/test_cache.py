import weakref
from dataclasses import replace

import numpy as np

from sonargym import load_world
from sonargym.worlds.cache import per_world


def test_results_are_kept_for_any_number_of_worlds_and_go_with_them():
    filled = per_world(lambda world, value: np.full(3, value))
    worlds = [replace(load_world("A")) for _ in range(2000)]
    results = [weakref.ref(filled(world, 1)) for world in worlds]
    assert all(filled(world, 1) is result() for world, result in zip(worlds, results, strict=True))
    assert filled(worlds[0], 2)[0] == 2
    worlds.clear()
    assert all(result() is None for result in results)
