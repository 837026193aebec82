"""A damaged file is either still a program or is refused with a `pteron.Error`."""

import contextlib
import random

import numpy as np
import pytest

import pteron
from pteron import formats
from support.programs import Builder
from support.random_graphs import RandomGraph

DATA = formats.write_data({"weight": np.ones((2, 3), np.float32), "blob": b"abc"})


def program(seed):
    graph = RandomGraph(seed, steps=8)
    return graph.builder.pte(*graph.outputs)


def damaged(content, rng):
    changed = bytearray(content)
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(content) // 4) * 4 + rng.choice([0, 0, 0, 2, 3])
        changed[at] = rng.choice([0, 1, 255, rng.randrange(32), changed[at] ^ 1 << rng.randrange(8)])
    return bytes(changed)


@pytest.mark.parametrize(
    ("content", "read"), [(program(0), formats.read), (DATA, formats.read_data)], ids=["pte", "ptd"]
)
def test_every_truncation_is_refused(content, read):
    for length in range(0, len(content), 7):
        with pytest.raises(pteron.Error):
            read(content[:length])


def test_each_kind_of_file_is_refused_as_the_other():
    with pytest.raises(pteron.Error, match=r"not an ExecuTorch program \(.pte\)"):
        formats.read(DATA)
    with pytest.raises(pteron.Error, match=r"not an ExecuTorch data file \(.ptd\)"):
        formats.read(program(0), program(0))


@pytest.mark.parametrize("seed", range(8))
def test_the_optimizer_survives_changed_bytes(seed):
    content, rng = program(seed), random.Random(seed)
    for _ in range(40):
        with contextlib.suppress(pteron.Error):
            assert pteron.optimize(damaged(content, rng))[4:8] == b"ET12"


def test_pooling_with_an_output_of_the_wrong_rank_is_refused_when_it_runs():
    b, windows = Builder(), ([2, 2], [2, 2], [0, 0], [1, 1], False)
    weight = b.state((1, 1, 4, 4), name="weight")
    pooled, indices = b.max_pool2d_with_indices(weight, *windows)
    gradient = b.max_pool2d_with_indices_backward(b.input(pooled.shape), weight, *windows, indices)
    pooled.shape, pooled.order = (2, 2), (0, 1)
    loaded = pteron.load(b.pte(pooled, gradients={weight: gradient}))
    with pytest.raises(pteron.Error, match=r"max_pool2d_with_indices.*has 2 dimensions"):
        loaded.run(*b.sample_inputs())


def test_a_data_file_survives_changed_bytes():
    rng = random.Random(0)
    for _ in range(500):
        with contextlib.suppress(pteron.Error):
            assert isinstance(formats.read_data(damaged(DATA, rng)), dict)
