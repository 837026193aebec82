"""Cases for quantizing and dequantizing."""

import numpy as np

from ...dtypes import CODES
from ..case import Index, T, Values, case, rejects

_QUANTIZE, _DEQUANTIZE = "quantized_decomposed::quantize_per_", "quantized_decomposed::dequantize_per_"
_ADD, _CHOOSE = "quantized_decomposed::add.out", "quantized_decomposed::choose_qparams"
_QUANTIZED = map(np.dtype, ("uint8", "int8", "uint16", "int16", "int32"))
_RANGES = {dtype.name: (np.iinfo(dtype).min, np.iinfo(dtype).max, CODES[dtype]) for dtype in _QUANTIZED}
_INT8, _FLOAT16, _FLOAT32, _FLOAT64 = _RANGES["int8"], 5, 6, 7


def _scales(*shape: int, dtype: str = "float32") -> T:
    return T(*shape, dtype=dtype, low=0.01, high=0.1)


def _zeros(*shape: int) -> T:
    return Index(*shape, low=-20, below=20)


def _levels(*shape: int) -> T:
    return T(*shape, low=-128, high=255)


CASES = [
    *(case(_QUANTIZE + "tensor.out", T(2, 3, 37), 0.02, 3, *limits) for limits in _RANGES.values()),
    case(_QUANTIZE + "tensor.out", T(2, 1100), 1.0, -1, -2, 2, 1),
    case(_QUANTIZE + "tensor.out", Values([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]), 1.0, 1, *_INT8),
    case(_QUANTIZE + "tensor.out", T(9), 1e-9, 70000, *_RANGES["int32"]),
    case(_QUANTIZE + "tensor.out", T(40), 5e-5, 32768, *_RANGES["uint16"]),
    case(_DEQUANTIZE + "tensor.out", Values([0, 32767, 32768, 65535]), 0.5, 9, *_RANGES["uint16"], only="uint16"),
    rejects(_QUANTIZE + "tensor.out", T(3), 0.1, 0, -129, 127, 1, blame="quant_min"),
    rejects(_QUANTIZE + "tensor.out", T(3), 0.1, 0, 0, 128, 1, blame="quant_max"),
    rejects(_QUANTIZE + "tensor.out", T(3), 0.1, 0, 0, 1, _FLOAT32, blame="dtype"),
    rejects(_QUANTIZE + "tensor.out", T(3), 0.1, 0, *_INT8, blame="input", only="int8"),
    *(
        case(_QUANTIZE + "tensor.Tensor_out", T(4, 9), _scales(1, dtype="float64"), _zeros(1), *limits)
        for limits in _RANGES.values()
    ),
    rejects(_QUANTIZE + "tensor.Tensor_out", T(3), _scales(2), _zeros(1), *_INT8, blame="scale"),
    *(
        case(_QUANTIZE + "channel.out", T(3, 4, 5), _scales(3 + axis, dtype=dtype), _zeros(3 + axis), axis, *_INT8)
        for axis in range(3)
        for dtype in ("float32", "float64")
    ),
    rejects(_QUANTIZE + "channel.out", T(3, 4), _scales(3), _zeros(3), 1, *_INT8, blame="scales"),
    rejects(_QUANTIZE + "channel.out", T(3, 4), _scales(3), _zeros(3), 2, *_INT8, blame="axis"),
    case(_QUANTIZE + "token.out", T(2, 3, 9), _scales(2, 3, 1, dtype="float64"), _zeros(2, 3, 1), *_INT8),
    case(_QUANTIZE + "token.out", T(3, 9), _scales(3), _zeros(3), *_INT8),
    case(_QUANTIZE + "token.out", Values([[0.5, 1.5]]), np.ones((1, 1)), np.ones((1, 1), np.int64), *_INT8),
    rejects(_QUANTIZE + "token.out", T(3, 9), _scales(3, 1), _zeros(2, 1), *_INT8, blame="zero_points"),
    *(
        case(_DEQUANTIZE + name, _levels(3, 37), *parameters, *limits, to, only=dtype)
        for dtype, limits in _RANGES.items()
        for name, parameters, to in (
            ("tensor.out", (0.02, 3), None),
            ("tensor.Tensor_out", (_scales(1, dtype="float64"), _zeros(1)), None),
            ("channel.out", (_scales(3), _zeros(3), 0), None),
            ("token.out", (_scales(3, 1, dtype="float64"), _zeros(3, 1)), _FLOAT32),
        )
    ),
    *(case(_DEQUANTIZE + "tensor.out", _levels(9), 0.3, -5, *_INT8, to, only="int8") for to in (_FLOAT16, _FLOAT64)),
    case(_DEQUANTIZE + "channel.out", _levels(2, 3, 4), _scales(4), None, -1, *_INT8, only="int8"),
    rejects(_DEQUANTIZE + "tensor.out", T(3), 0.1, 0, *_INT8, blame="input", only="uint8"),
    rejects(_DEQUANTIZE + "tensor.out", T(3), 0.1, 0, *_INT8, 3, blame="out_dtype", only="int8"),
    rejects(_DEQUANTIZE + "tensor.Tensor_out", T(3), _scales(1), _zeros(2), *_INT8, blame="zero_point", only="int8"),
    rejects(_DEQUANTIZE + "channel.out", T(3), _scales(3), _zeros(2), 0, *_INT8, blame="zero_points", only="int8"),
    rejects(_DEQUANTIZE + "token.out", T(2, 3), _scales(3), _zeros(2), *_INT8, _FLOAT32, blame="scales", only="int8"),
    *(
        case(_ADD, _levels(3, 9), 0.02, 3, 0, 127, _levels(*shape), 0.05, 9, 0, 127, 0.07, 5, 0, 127)
        for shape in [(3, 9), (9,)]
    ),
    rejects(_ADD, T(2), 0.1, 0, 0, 9, T(2), 0.1, 0, 0, 9, 0.1, 0, 0, 256, blame="out_quant_max", only="uint8"),
    *(case(_CHOOSE + ".Tensor_out", T(3, 200), low, high, 2**-12, code) for low, high, code in _RANGES.values()),
    case(_CHOOSE + ".Tensor_out", T(5, low=1, high=2), -127, 127, 0.5, 1),
    rejects(_CHOOSE + ".Tensor_out", T(5), 3, 3, 0.5, 1, blame="quant_max"),
    *(case(_CHOOSE + "_per_token_asymmetric.out", T(*shape), 1) for shape in [(5,), (2, 3, 19), (2, 600)]),
    rejects(_CHOOSE + "_per_token_asymmetric.out", T(), 1, blame="input"),
]
