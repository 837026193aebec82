"""The table of rules, and the ways to apply one to a call."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from ...dtypes import DType
from ...errors import ArgumentError, UnsupportedError
from ...manifest import OPERATORS
from ..graph import Call, Operand, Tensor, is_opaque
from ..sizes import unknown
from .arguments import Arguments, Known, Scalar, Type, UndecidedError, may_match, require

Result = Type | Scalar | list[Type]

# A rule gives a result, or a tuple with one for each output. Any that the operator has no output for are dropped.
Rule = TypeVar("Rule", bound=Callable[[Arguments], Any])

_TRAITS = ("dequantizes", "elementwise", "reduction", "window")  # those that have a rule; the first wins
_RULES: dict[str, Callable[[Arguments], Any]] = {}


def rule(*keys: str) -> Callable[[Rule], Rule]:
    """Register a function for operators, families and traits. A name with no overload stands for them all."""

    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(keys, function))
        return function

    return register


@cache
def rule_of(op: str) -> Callable[[Arguments], Any]:
    operator = OPERATORS[op]
    traits = filter(operator.has, _TRAITS)
    for key in (op, op.partition(".")[0], *traits, operator.family):
        if key in _RULES:
            return _RULES[key]
    raise UnsupportedError(f"{op} has no rule for the types of its results")


def infer(call: Call, known: Known | None = None, dtype: DType | None = None) -> list[Result]:
    """The type of each output, even of one that is masked off. The call's own outputs may be left out.

    Where the caller chooses the dtype, it is that of the call's output, or else `dtype`, or else PyTorch's default.
    """
    a = Arguments(call, known or Known())
    if a.operator.has("out_dtype"):
        a.out_dtype = out.dtype if isinstance(out := a.operands.get("out"), Tensor) else dtype
    try:
        found = rule_of(call.op)(a)
    except ArgumentError as error:
        raise type(error)(error.argument, error.problem, call.op) from None
    if a.out_dtype is not None:
        found = Type(a.out_dtype, found.shape)
    return list(found if isinstance(found, tuple) else [found])[: len(a.operator.outputs)]


def check_call(call: Call) -> None:
    """Raise ArgumentError if the call's arguments do not fit together, or its outputs are not what they give.

    Each argument must be of the kind that the manifest states. Whatever only a run can tell passes.
    """
    if is_opaque(call):
        return
    operator = OPERATORS[call.op]
    try:
        wanted = operator.wanted(call.args)
        require(len(wanted) == len(operator.outputs), "output_mask", "must have one bool for each output")
        for argument, result, is_wanted in zip(operator.outputs, infer(call), wanted, strict=True):
            if is_wanted and not isinstance(result, Scalar):
                _check_output(argument.name, call[argument.name], result)
    except UndecidedError:
        return
    except ArgumentError as error:
        raise ArgumentError(error.argument, error.problem, call.op) from None


def _check_output(name: str, output: Operand, result: Type | list[Type]) -> None:
    require(output is not None, name, "is missing")
    if isinstance(result, list):
        require(len(output) == len(result), name, f"has {len(output)} tensors, but must have {len(result)}")
        for tensor, each in zip(output, result, strict=True):
            _check_output(name, tensor, each)
        return
    if output.dtype != result.dtype:
        raise ArgumentError(name, f"is {output.dtype}, but must be {result.dtype}")
    shape = tuple(map(unknown, output.shape)) if output.dynamic else output.shape
    if not may_match(shape, result.shape):
        raise ArgumentError(name, f"has shape {list(shape)}, but must have {list(result.shape)}")
