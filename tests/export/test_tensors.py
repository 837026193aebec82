"""PyTorch's tensors as inputs."""

import numpy as np
import pytest

import pteron
from pteron.dtypes import BFLOAT16
from support.programs import Builder
from support.toolchains import need_package

torch = need_package("torch")
Z = torch.tensor([1 + 2j, 3 - 4j])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (Z.conj().imag, np.float32([-2, 4])),
        (Z.conj(), np.complex64([1 - 2j, 3 + 4j])),
        (torch.tensor([1.5, -2], requires_grad=True), np.float32([1.5, -2])),
        (torch.tensor([[1.5, 2], [3, 4]], dtype=torch.bfloat16).T, np.array([[1.5, 3], [2, 4]], BFLOAT16)),
        (torch.tensor(7, dtype=torch.bfloat16), np.array(7, BFLOAT16)),
    ],
    ids=["negated", "conjugated", "with a gradient", "bfloat16", "one bfloat16"],
)
def test_a_tensor_arrives_with_its_values(given, expected):
    b = Builder()
    program = pteron.load(b.pte(b.clone(b.input(expected))))
    np.testing.assert_array_equal(program.run(given)[0], expected, strict=True)
    np.testing.assert_array_equal(pteron.ops.clone(given), expected, strict=True)


@pytest.mark.parametrize("given", [torch.ones(2, device="meta"), torch.ones(2).to_sparse()], ids=["meta", "sparse"])
def test_a_tensor_with_no_plain_memory_is_refused(given):
    with pytest.raises(pteron.Error, match="cannot be read as an array"):
        pteron.ops.clone(given)
