"""Large copies, which are transposed in tiles and shared among threads."""

import numpy as np
import pytest

import pteron
from pteron.native.library import micro_tables
from support.programs import Builder

PERMUTATIONS = [
    ((300, 211), (1, 0)),
    ((3, 64, 256), (0, 2, 1)),
    ((20_001, 3), (1, 0)),
    ((2, 20_001), (1, 0)),
    ((4, 37), (1, 0)),
    ((30, 2, 58), (0, 2, 1)),
    ((3, 5, 4, 16), (1, 0, 3, 2)),
    ((2, 3, 21), (2, 1, 0)),
    ((5, 7, 33, 47), (3, 0, 2, 1)),
    ((9, 7, 33, 24), (0, 2, 1, 3)),
    ((700, 2, 16, 2), (0, 2, 1, 3)),
    ((50_001,), (0,)),
]


@pytest.mark.parametrize("table", micro_tables())
@pytest.mark.parametrize("threads", [1, 3])
def test_permutations_keep_every_bit(table, threads):
    b = Builder()
    results = []
    for shape, dims in PERMUTATIONS:
        for dtype in np.int32, np.int64:
            bits = b.rng.integers(-(2**31), 2**31, shape).astype(dtype)
            results.append(b.permute_copy(b.input(bits), dims))
    program = pteron.load(b.pte(*results), optimize=False, kernels=table, threads=threads)
    for found, result in zip(program.run(*b.sample_inputs()), results, strict=True):
        np.testing.assert_array_equal(found, b.samples[result])
