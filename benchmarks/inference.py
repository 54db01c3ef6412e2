"""`RuleBase.__call__` beside pyfuzzylite 7 and 8, on the published rules.

    pip install --no-deps --target peers/7 "pyfuzzylite==7.*"
    pip install --no-deps --target peers/8 "pyfuzzylite==8.*"
    python benchmarks/inference.py peers/7 peers/8

Without folders, the pyfuzzylite that is installed is the only peer.
Target: 30 times the speed of the faster peer.
"""

import sys
import time
import timeit
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from sonargym import export, load_rules
from sonargym.compiled import Floats

TOLERANCE = 1e-3  # between the outputs; version 7 drops the faintest rules

Infer = Callable[[Floats], Any]


def peer(folder: str) -> tuple[str, Infer]:
    """The pyfuzzylite in that folder, used in its fastest way: version 8 takes whole columns."""
    for name in [name for name in sys.modules if name.startswith("fuzzylite")]:
        del sys.modules[name]
    sys.path.insert(0, folder)
    fuzzylite = import_module("fuzzylite")
    engine = fuzzylite.FllImporter().from_string(export("paper", format="fll"))
    takes_columns = not fuzzylite.__version__.startswith("7")

    def infer(values: Floats) -> Any:
        if values.ndim == 2 and not takes_columns:
            return [infer(row) for row in values]
        inputs = values.T if values.ndim == 2 else values.tolist()
        for variable, value in zip(engine.input_variables, inputs, strict=True):
            variable.value = value
        engine.process()
        return np.transpose([variable.value for variable in engine.output_variables])

    return f"pyfuzzylite {fuzzylite.__version__}", infer


def seconds(infer: Infer, inputs: list[Floats]) -> float:
    """CPU time of one call: the mean over the inputs, at the best of five tries."""
    timer = timeit.Timer(lambda: [infer(values) for values in inputs], timer=time.process_time)
    number, _ = timer.autorange()
    return min(timer.repeat(5, number)) / number / len(inputs)


def main() -> None:
    rule_base = load_rules("paper")
    lows = [variable.low for variable in rule_base.inputs]
    highs = [variable.high for variable in rule_base.inputs]
    rows = np.random.default_rng(0).uniform(lows, highs, (5070, len(lows)))
    cases = {"5,070 rows": [rows], "one row": list(rows[:100])}
    rule_base(rows)  # compiles
    ours = [seconds(rule_base, inputs) for inputs in cases.values()]
    peers = {}
    for name, infer in map(peer, sys.argv[1:] or [""]):
        np.testing.assert_allclose(infer(rows), rule_base(rows), atol=TOLERANCE)
        peers[name] = [seconds(infer, inputs) for inputs in cases.values()]
    print(f"{'µs for':<26}" + "".join(f"{case:>14}" for case in cases))
    for name, row in {"sonargym": ours, **peers}.items():
        print(f"{name:<26}" + "".join(f"{1e6 * each:>14,.1f}" for each in row))
    ratios = np.min(list(peers.values()), axis=0) / ours
    print(f"{'faster peer / sonargym':<26}" + "".join(f"{ratio:>13.1f}×" for ratio in ratios))


if __name__ == "__main__":
    main()
