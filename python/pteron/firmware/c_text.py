"""Python values as C source. Whatever comes from a model stays data."""

import math
import re
from collections.abc import Iterable

import numpy as np

from ..dtypes import DType, Number

# The pt_dtype of each dtype, and the C type of an element. 16-bit floats are their bits; complex numbers are pairs.
_TYPES = {
    "uint8": ("PT_U8", "uint8_t"),
    "int8": ("PT_I8", "int8_t"),
    "uint16": ("PT_U16", "uint16_t"),
    "int16": ("PT_I16", "int16_t"),
    "int32": ("PT_I32", "int32_t"),
    "int64": ("PT_I64", "int64_t"),
    "float16": ("PT_F16", "uint16_t"),
    "float32": ("PT_F32", "float"),
    "float64": ("PT_F64", "double"),
    "complex64": ("PT_C64", "float"),
    "complex128": ("PT_C128", "double"),
    "bool": ("PT_BOOL", "bool"),
    "bfloat16": ("PT_BF16", "uint16_t"),
}


def dtype_constant(dtype: DType) -> str:
    return _TYPES[dtype.name][0]


def element_type(dtype: DType) -> str:
    return _TYPES[dtype.name][1]


def identifiers(names: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    """For each name, a part of an identifier. They differ from each other and from `taken`, in upper case too."""
    chosen: dict[str, str] = {}
    used = set(taken)
    for name in names:
        stem = candidate = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or "method"
        while candidate in used:
            candidate = f"{stem}_{len(used)}" if candidate == stem else f"{candidate}x"
        chosen[name] = candidate
        used.add(candidate)
    return chosen


def string(text: str) -> str:
    """Octal escapes end by themselves, and can form no trigraph and no comment."""
    plain = re.compile(rb"[\w :.,+=<>()-]")
    data = text.encode(errors="replace")
    return '"' + "".join(chr(byte) if plain.match(bytes([byte])) else f"\\{byte:03o}" for byte in data) + '"'


def number(value: Number) -> str:
    if not isinstance(value, float):
        return "INT64_MIN" if value == -(2**63) else str(int(value))
    return repr(value) if math.isfinite(value) else str(value).replace("inf", "INFINITY").replace("nan", "NAN")


def braces(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def aligned_array(name: str, data: bytes) -> str:
    """Little-endian words, which compile four times as fast as bytes."""
    words = np.frombuffer(data + bytes(4 - len(data) % 4), "<u4").tolist()
    rows = (",".join(map(hex, words[start : start + 10])) for start in range(0, len(words), 10))
    return f"_Alignas(PT_ALIGNMENT) const uint32_t {name}[] = {{\n    " + ",\n    ".join(rows) + "};\n"
