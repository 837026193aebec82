"""The operator support page."""

from itertools import groupby

from manifest import Operator

NOTES = {
    "overlay": "in place over {}",
    "scratch": "needs scratch",
    "out_dtype": "the output's dtype is the caller's choice",
    "data_dependent": "the output's shape or type depends on the data",
    "random": "random",
    "unspecified": "values are not defined",
    "view": "shares its input's memory",
}

INTRODUCTION = """\
# Operators

Pteron has kernels for these {count} operators. Each means what it means in PyTorch on the CPU, type promotion included,
and takes tensors in any dim order. The [conformance suite](conformance.md) checks each in every dtype listed.
[schema/operators.txt](../../schema/operators.txt) has the signatures.

| Name | Dtypes |
|---|---|
| integer | uint8, int8, uint16, int16, int32, int64 |
| floating | float16, bfloat16, float32, float64 |
| complex | complex64, complex128 |
| real | bool, integer, floating |
| all | real, complex |

PyTorch has few kernels for uint16. Here it is an integer like the others, and with int8 or int16 it promotes to int32.
No kernel takes uint32 or uint64.
"""


def _row(op: Operator) -> str:
    listed = {flag: value.replace(",", ", ") for flag, value in op.flags.items()}
    notes = [note.format(listed[flag]) for flag, note in NOTES.items() if flag in listed]
    if any(argument.type == "bool[]" for argument in op.arguments):
        notes.append("masked outputs are never touched")
    has_tensors = any("Tensor" in argument.type for argument in op.arguments)
    return f"| `{op.name}` | {listed.get('dtypes', 'all') if has_tensors else 'numbers'} | {'; '.join(notes)} |\n"


def page(operators: list[Operator]) -> str:
    return INTRODUCTION.format(count=len(operators)) + "".join(
        f"\n## {family}\n\n| Operator | Dtypes | Notes |\n|---|---|---|\n{''.join(map(_row, members))}"
        for family, members in groupby(operators, lambda op: op.family)
    )
