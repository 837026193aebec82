"""Cases for look-ups and products on packed weights."""

import numpy as np

from ..case import Index, T, Values, case, rejects

_LINEAR, _MM = "quantized_decomposed::mixed_linear.out", "quantized_decomposed::mixed_mm.out"
_PACKED, _FLOAT32 = "pteron::packed_linear.out", 6
_TABLES = [("byte", "int8"), ("byte", "uint8"), ("4bit", "uint8"), ("2bit", "uint8")]


def _weight(*shape: int, dtype: str = "int8") -> T:
    return T(*shape, dtype=dtype, low=-128, high=255)


def _scales(*shape: int) -> T:
    return T(*shape, low=0.01, high=0.1)


def _zeros(*shape: int) -> T:
    return Index(*shape, low=-8, below=8, dtype=np.int8)


def _embedding(name: str, overload: str) -> str:
    return f"quantized_decomposed::embedding_{name}.{overload}"


CASES = [
    *(
        case(_embedding(name, overload), _weight(5, columns, dtype=dtype), *parameters, 0, 0, indices, *to)
        for name, dtype in _TABLES
        for overload, to in (("out", ()), ("dtype_out", (_FLOAT32,)))
        for columns, parameters, indices in (
            (1030, (_scales(5), Values([-2, 0, 1, 3, 7])), Index(2, below=5)),
            (6, (_scales(5, 3), _zeros(5, 3)), Index(2, 3, below=5, dtype=np.int32)),
            (3, (_scales(5, 3 if name == "byte" else 2), None), Index(below=5)),
        )
    ),
    *(
        rejects(_embedding(name, overload), _weight(5, 4, dtype=dtype), scales, None, 0, 0, indices, blame=blame)
        for name, dtype in _TABLES
        for overload in ("out", "dtype_out")
        for scales, indices, blame in (
            (_scales(5), np.array([5]), "indices"),
            (_scales(5, 3), np.array([0]), "weight_scales"),
        )
    ),
    case(_LINEAR, T(3, 37), _weight(70, 37), _scales(70), None),
    case(_LINEAR, T(2, 10), _weight(5, 10), _scales(5, 3), _zeros(5, 3), _FLOAT32),
    rejects(_LINEAR, T(2, 9), _weight(5, 10), _scales(5), None, blame="input"),
    case(_MM, T(3, 9), _weight(9, 5), _scales(9), None),
    case(_MM, T(1, 4), _weight(4, 7), _scales(4), _zeros(4)),
    rejects(_MM, T(3, 9), _weight(9, 5), _scales(5), None, blame="weight_scales"),
    case(_PACKED, T(2, 1100), _weight(6, 1100), _scales(6), None, T(6), 8),
    case(_PACKED, T(3, 96), _weight(9, 48, dtype="uint8"), _scales(9, 3), _zeros(9, 3), T(9), 4),
    case(_PACKED, T(1, 1056), _weight(5, 528, dtype="uint8"), _scales(5, 11), None, None, 4),
    case(_PACKED, T(2, 12), _weight(5, 3, dtype="uint8"), _scales(5), None, None, 2),
    rejects(_PACKED, T(2, 3), _weight(5, 3), _scales(5), None, None, 3, blame="bits"),
    rejects(_PACKED, T(2, 3), _weight(5, 3), _scales(5), None, T(3), 8, blame="bias"),
]
