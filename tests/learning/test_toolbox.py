import pickle

import numpy as np
import pytest
from deap import tools

from sonargym import InputError, WallSetup
from sonargym.learning.methods import new_search
from sonargym.learning.search import WcorSettings
from sonargym.learning.wall_behaviour import wall_behaviour

BEHAVIOUR = wall_behaviour(WallSetup.of())


def run(method="wcor", **operators):
    search = new_search(method, BEHAVIOUR, WcorSettings(generations=15), 0)
    for name, (function, keywords) in operators.items():
        search.toolbox.register(name, function, **keywords)
    list(search.evolve())
    return search


@pytest.mark.parametrize("method", ["wcor", "alm"])
@pytest.mark.parametrize(
    "operator",
    [
        {"select": (tools.selTournament, {"tournsize": 3})},
        {"mate": (tools.cxUniform, {"indpb": 0.5})},
        {"mutate": (tools.mutUniformInt, {"low": 0, "up": 1, "indpb": 0.1})},
    ],
    ids=lambda operator: next(iter(operator)),
)
def test_an_operator_of_deap_can_be_swapped_in(method, operator):
    search = run(method, **operator)
    assert search.history != run(method).history
    assert search.history == sorted(search.history, reverse=True)
    for individual in search.population:
        assert individual.fitness.values == pytest.approx(search.toolbox.evaluate(individual))


@pytest.mark.parametrize(
    "operator", [(tools.cxUniform, {"indpb": 0.5}), (tools.cxBlend, {"alpha": 1})]
)
def test_a_crossover_of_weights_may_work_in_place_and_leave_the_range(operator):
    search = run(mate_weights=operator)
    (best,) = search.hall_of_fame
    assert best.fitness.values == pytest.approx(search.toolbox.evaluate(best))
    assert all(0 <= rule.weight <= 1 for rule in search.best().rules)


def test_the_hall_of_fame_and_the_logbook_tell_the_run():
    search = run()
    (best,) = search.hall_of_fame
    assert best.fitness.values[0] == min(search.logbook.select("best")) < search.logbook[0]["best"]
    assert sum(search.logbook.select("evals")) == search.evaluations
    assert search.rule_base(best) == search.best()
    copy = pickle.loads(pickle.dumps(best))
    assert (copy, copy.fitness) == (best, best.fitness)
    assert np.array_equal(copy.weights, best.weights)


def test_the_batch_map_gives_what_one_by_one_gives_and_takes_any_function():
    search = run()
    toolbox = search.toolbox
    one_by_one = list(map(toolbox.evaluate, search.population))
    assert toolbox.map(toolbox.evaluate, search.population) == one_by_one
    fewest = run(evaluate=(lambda individual: (float(np.count_nonzero(individual)),), {}))
    assert len(fewest.best()) == fewest.history[-1] < fewest.history[0]


def test_a_gene_out_of_range_is_refused():
    with pytest.raises(InputError, match="a gene must be"):
        run(mutate=(tools.mutUniformInt, {"low": 500, "up": 600, "indpb": 1}))
