"""The rules for dtypes and shapes, against the reference on every conformance case."""

import contextlib
from random import Random

import numpy as np
import pytest

from pteron.conformance.variants import trials
from pteron.dtypes import CODES
from pteron.errors import ArgumentError
from pteron.ir.graph import Call, Symbol, Tensor
from pteron.ir.inference import Known, Scalar, UndecidedError, check_call, infer
from pteron.ir.inference.rules import rule_of
from pteron.ir.sizes import Size, bound, unknown
from pteron.manifest import OPERATORS, RUNNABLE

NUMBERS = [0, 1, 1, 2, 2, 3, 4, -1, -2, 6, True, 2**31, 2**63 - 1, -(2**63)]
FLOATS = [0.0, 0.5, -1.0, 2.0, 1e300, float("inf"), float("nan")]


def leaves(value):
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


def mapped(function, value):
    return [mapped(function, item) for item in value] if isinstance(value, list) else function(value)


def static(value):
    return Tensor(value.dtype, value.shape) if isinstance(value, np.ndarray) else value


def expected_outputs(trial):
    return trial.results[len(trial.operator.updated) :]


def call_of(trial, inputs):
    outputs = mapped(static, expected_outputs(trial))
    return Call(trial.case.op, [*inputs, *(Symbol() if isinstance(x, int | float) else x for x in outputs)])


class Run:
    """The values that the unknowns have in one run. Each must keep one value, within its bound."""

    def __init__(self):
        self.values = {}

    def size(self, value, slack):
        size = unknown(value + slack)
        self.values[size] = value
        return size

    def check(self, size, value):
        assert value <= bound(size)
        if not isinstance(size, Size):
            assert size == value
            return
        factors = [self.values.get(Size(1, (each,))) for each in size.unknowns]
        if None not in factors:
            assert size.factor * np.prod(factors, dtype=object) == value
        assert self.values.setdefault(size, value) == value

    def check_results(self, trial, results):
        for result, expected in zip(results, expected_outputs(trial), strict=True):
            if isinstance(result, Scalar):
                assert result.kind is type(expected) or isinstance(expected, bool) or "sym_ite" in trial.case.op
                if result.size is not None:
                    self.check(result.size, expected)
            elif expected is not None:
                for found, array in zip(leaves(result), leaves(expected), strict=True):
                    assert found.dtype == array.dtype
                    for size, value in zip(found.shape, array.shape, strict=True):
                        self.check(size, value)


def check_static(trial):
    call = call_of(trial, mapped(static, trial.inputs))
    results = infer(call)
    Run().check_results(trial, results)
    check_call(call)
    if not trial.operator.has("data_dependent"):
        assert not any(isinstance(size, Size) for x in leaves(results) for size in getattr(x, "shape", ()))


def check_dynamic(trial, random, symbols):
    """The trial is one run of a call whose sizes, and a share of whose numbers, have larger bounds."""
    run, known = Run(), Known()
    is_squeeze = trial.case.op.startswith("aten::squeeze")  # its rank follows from the bounds
    has_kernel = trial.operator.has("window") and any(x.name == "weight" for x in trial.operator.inputs)

    def loosened(value):
        if has_kernel and value is trial["weight"]:  # a window is known before the method runs
            return static(value)
        if isinstance(value, np.ndarray) and random.random() < 0.8:
            slack = [0 if is_squeeze and size < 2 else random.choice((0, 1, 5)) for size in value.shape]
            shape = tuple(run.size(*pair) for pair in zip(value.shape, slack, strict=True))
            tensor = Tensor(value.dtype, tuple(map(bound, shape)), dynamic=True)
            known.shapes[tensor] = shape
            return tensor
        if type(value) is int and random.random() < symbols:
            symbol = Symbol()
            if 0 <= value < 2**31 and random.random() < 0.7:
                known.sizes[symbol] = run.size(value, random.choice((0, 3)))
            return symbol
        return static(value)

    call = call_of(trial, mapped(loosened, trial.inputs))
    check_call(call)
    try:
        results = infer(call, known)
    except UndecidedError:
        return 0
    run.check_results(trial, results)
    return 1


def check_refused(trial):
    """Whatever the arguments are, a rule gives types or says which one is wrong."""
    outputs = [[] if x.code == "W" else Tensor(trial.dtype, (2,)) for x in trial.operator.outputs]
    try:
        check_call(Call(trial.case.op, [*mapped(static, trial.inputs), *outputs]))
    except ArgumentError as error:
        assert error.where == trial.case.op


def absurd(kind, random):
    """Any operand of this type."""
    if kind.endswith("?"):
        return absurd(kind[:-1], random) if random.random() < 0.7 else None
    if kind.endswith("[]"):
        return [absurd(kind[:-2], random) for _ in range(random.randrange(5))]
    if kind.startswith("Tensor"):
        shape = tuple(random.choice((0, 1, 2, 2, 3, 2**31 - 1)) for _ in range(random.randrange(6)))
        return Tensor(random.choice(list(CODES)), shape, dynamic=random.random() < 0.3)
    if kind == "str":
        return random.choice(("", "floor"))
    if kind == "Scalar!" or random.random() < 0.1:
        return Symbol(random.choice((0, 0.0, False)))
    return random.choice({"bool": [False, True], "float": FLOATS, "Scalar": NUMBERS + FLOATS}.get(kind, NUMBERS))


def check_damaged(trial, random):
    """A few arguments of a sound call are replaced, so that the rule gets far before it meets one."""
    call = call_of(trial, mapped(static, trial.inputs))
    for argument in random.choices(trial.operator.arguments, k=random.choice((1, 1, 2, 4))):
        old, new = call[argument.name], absurd(argument.type, random)
        if isinstance(old, Tensor) and isinstance(new, Tensor) and random.random() < 0.8:
            new.dtype = old.dtype
        call[argument.name] = new
    with contextlib.suppress(ArgumentError):
        check_call(call)


@pytest.mark.parametrize("op", RUNNABLE)
def test_rule_agrees_with_the_reference(op):
    random, decided = Random(op), 0
    for trial in {id(trial.case): trial for trial in trials(op, draws=0)}.values():
        try:
            if trial.results is None:
                check_refused(trial)
            else:
                check_static(trial)
                for _ in range(3):
                    check_damaged(trial, random)
                decided += sum(check_dynamic(trial, random, symbols) for symbols in (0, 0.1, 0.3))
        except Exception as error:
            raise AssertionError(trial) from error
    assert decided


def test_every_operator_has_a_rule():
    assert all(map(rule_of, OPERATORS))
