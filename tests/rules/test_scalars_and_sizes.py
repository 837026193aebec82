"""Rule 3: only a 0-D tensor is a scalar. Rule 4: sizes stay integers."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.programs import Builder

pytestmark = pytest.mark.parametrize("kernels", ["auto", "reference"])


@pytest.mark.parametrize(
    ("shape", "dtype", "result_shape"), [((), np.float32, (3,)), ((1,), np.float64, (3,)), ((1, 1), np.float64, (1, 3))]
)
def test_only_a_0d_operand_gives_way_in_promotion_and_broadcasting(shape, dtype, result_shape, kernels):
    x, y = np.arange(3, dtype=np.float32), np.full(shape, 2, np.float64)
    b = Builder()
    program = pteron.load(b.pte(b.mul(b.input(x), b.input(y))), kernels=kernels)
    for result in program.run(x, y)[0], pteron.ops.mul(x, y, kernels=kernels):
        np.testing.assert_array_equal(result, np.array([0, 2, 4], dtype).reshape(result_shape), strict=True)


@pytest.mark.parametrize("shape", [(), (1,), (1, 1)])
def test_a_one_element_tensor_crosses_the_boundary_as_it_is(shape, kernels):
    b = Builder()
    program = pteron.load(b.pte(b.neg(b.input(shape))), kernels=kernels)
    [result] = program.run(np.ones(shape, np.float32))
    assert type(result) is np.ndarray
    assert result.shape == shape
    with pytest.raises(pteron.Error, match="input 0"):
        program.run(np.ones((*shape, 1), np.float32))


def test_a_one_element_tensor_is_no_number(kernels):
    x = np.ones(3, np.float32)
    with pytest.raises(pteron.Error, match="alpha"):
        pteron.ops.add(x, x, alpha=np.ones(1, np.float32), kernels=kernels)


@pytest.mark.parametrize("optimize", [False, True])
def test_sizes_are_computed_with_no_tensor(kernels, optimize):
    b = Builder()
    rows = b.call("aten::sym_size.int", b.input((6, 4), dynamic=True), 0)
    large = b.call("executorch_prim::mul.Scalar", rows, 2**53 + 1)
    half = b.call("executorch_prim::floordiv.Scalar", rows, 2)
    program = pteron.load(b.pte(large, half), optimize=optimize, kernels=kernels)
    for count in 5, 1, 6:
        outputs = program.run(np.zeros((count, 4), np.float32))
        assert outputs == [count * (2**53 + 1), count // 2]
        assert list(map(type, outputs)) == [int, int]
    assert len(formats.read(program._program).methods["forward"].tensors()) == 1


def test_a_size_from_pteron_ops_is_an_int(kernels):
    size = pteron.ops.sym_size(np.zeros((2, 5)), -1, kernels=kernels)
    assert (type(size), size) == (int, 5)
