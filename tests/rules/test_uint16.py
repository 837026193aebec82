"""Unsigned 16-bit tensors through whole programs, and the wider ones that no kernel takes."""

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.dtypes import CODES
from pteron.formats import container
from support.programs import Builder

UINT16 = np.dtype(np.uint16)
ENGINES = [{}, {"optimize": False}, {"kernels": "portable"}, {"kernels": "reference"}]


def round_trip(b):
    mapping = 0.25, 40000, 0, 65535, CODES[UINT16]
    levels = b.quantized_quantize_per_tensor(b.input((4,)), *mapping)
    return b.model(levels, b.quantized_dequantize_per_tensor(levels, *mapping))


@pytest.mark.parametrize("options", ENGINES, ids=str)
@pytest.mark.parametrize("code", [CODES[UINT16], container.BITS16])
def test_quantization_uses_the_whole_range(monkeypatch, code, options):
    model = round_trip(Builder())
    for call in model.methods["forward"].nodes:
        call["dtype"] = code
    with monkeypatch.context() as patch:
        patch.setitem(container.CODES, UINT16, code)
        file = formats.write(model)
    levels, values = pteron.load(file, **options).run(np.float32([-1e6, -1, 1000, 1e6]))
    np.testing.assert_array_equal(levels, np.uint16([0, 39996, 44000, 65535]), strict=True)
    np.testing.assert_array_equal(values, np.float32([-10000, -1, 1000, 6383.75]), strict=True)


@pytest.mark.parametrize("options", ENGINES, ids=str)
def test_an_input_keeps_its_upper_half(options):
    b = Builder()
    x = b.input((2,), UINT16)
    file = b.pte(b.to_copy(x, out_dtype=np.float32), b.amax(x, [0]), b.view_copy_dtype(x, CODES[np.dtype(np.int16)]))
    real, largest, signed = pteron.load(file, **options).run(np.uint16([7, 65535]))
    assert (real.tolist(), largest.item(), signed.tolist()) == ([7, 65535], 65535, [7, -1])


@pytest.mark.parametrize("options", ENGINES, ids=str)
@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_a_wider_unsigned_dtype_is_refused_by_name(dtype, options):
    b = Builder()
    file = b.pte(b.to_copy(b.input((2,)), out_dtype=dtype))
    with pytest.raises(pteron.Error, match=dtype):
        pteron.load(file, **options).run(np.float32([1, 2]))
