"""All passes and the planner, on generated graphs."""

import pytest

from support.programs import check_optimized
from support.random_graphs import RandomGraph


@pytest.mark.parametrize("seed", range(64))
def test_optimizing_keeps_the_meaning(seed):
    graph = RandomGraph(seed)
    target = "scalar" if seed % 3 == 0 else "host"
    check_optimized(graph.builder, *graph.outputs, calls=graph.calls, tolerance=1e-3, target=target)
