"""Write the bundles that fuzzing starts from: python -m fuzz.seeds FOLDER [CASES_PER_OPERATOR]. See bundle.h."""

import contextlib
import math
import struct
import sys
from pathlib import Path
from random import Random

import numpy as np

import pteron
from fuzz.programs import whole_programs
from pteron import formats
from pteron.conformance import variants
from pteron.conformance.program import build
from pteron.conformance.trial import Trial
from pteron.ir.graph import DelegateCall, Model, Place, Symbol, tensors_in
from pteron.manifest import RUNNABLE
from support.programs import Builder

MOST_BYTES = 1 << 15
MOST_BUNDLE_BYTES = 1 << 16  # the -max_len of .ci/fuzz


def bundle(program, inputs=(), data=b"", damage=b"", settings=bytes(8)):
    filled = b"".join(np.asarray(value).tobytes() for value in inputs)
    parts = [program, data, filled, damage]
    return settings + struct.pack("<4I", *map(len, parts)) + b"".join(parts)


def _separate_integers(operand):
    """The writer stores equal constants once, and the mutator must be able to change one alone."""
    if isinstance(operand, list):
        return [_separate_integers(item) for item in operand]
    return Symbol(operand) if type(operand) is int else operand


def _make_room(method, tensor):
    """Let an output take any shape, so that changed arguments are not refused just for that."""
    tensor.dynamic, tensor.shape = True, (2 * math.prod(tensor.shape) + 200, *[1] * (len(tensor.shape) - 1))
    tensor.place = Place(1, method.memory[1])
    method.memory[1] += -(-tensor.nbytes // 16) * 16 + 16


def _one_call(trial, roomy):
    built = build(trial)
    method, call = built.method, built.call
    values = zip(method.inputs, built.inputs(trial), strict=True)
    inputs = [value.transpose(x.order) if isinstance(value, np.ndarray) else value for x, value in values]
    pairs = zip(trial.operator.arguments, call.args, strict=True)
    call.args = [operand if argument.code == "d" else _separate_integers(operand) for argument, operand in pairs]
    for tensor in tensors_in(call.args[len(trial.inputs) :]) if roomy else ():
        if tensor.shape and tensor.place:
            _make_room(method, tensor)
    return (formats.write(Model({"forward": method})), inputs) if method.memory[1] <= MOST_BYTES else None


def _calls_of(op, count, random):
    """Up to `count` of the operator's valid conformance cases, with their inputs."""
    cases = [x for x in variants.cases_by_operator()[op] if not x.blame and variants.elements(x) <= variants.SMALL]
    for number, case in enumerate(random.sample(cases, min(count, len(cases)))):
        dtype = variants.FLOAT32 if variants.FLOAT32 in case.dtypes and number % 3 != 1 else random.choice(case.dtypes)
        with contextlib.suppress(pteron.Error):
            yield from filter(None, [_one_call(Trial(case, dtype, number, as_written=True), number % 4 != 3)])


def _operator_bundles(count, random):
    """The mutator never invents a call, so an operator with no seed would not be fuzzed."""
    for op in RUNNABLE:
        bundles = [bundle(*each, settings=random.randbytes(8)) for each in _calls_of(op, count, random)]
        assert any(len(each) <= MOST_BUNDLE_BYTES for each in bundles), f"{op} has no case that is small enough"
        yield from bundles


def _delegated():
    b = Builder()
    x = b.input((2, 3), dynamic=True)
    y = b.neg(x)
    b.nodes[-1] = DelegateCall("Fuzz", bytes([20, 1]), {"other": b"", "key": b"value"}, [x, b.constant((2,)), y])
    return bundle(b.pte(b.abs(y)), b.sample_inputs())


def _nothing_to_train():
    """Adam, on one empty parameter, has moments but no memory for them."""
    b = Builder()
    weight = b.state((0,), name="weight")
    return bundle(b.pte(b.input(()), gradients={weight: b.neg(weight)}), settings=bytes([0, 0, 0, 0, 0, 0, 1, 0]))


def write_seeds(folder, count):
    random = Random(0)
    bundles = list(_operator_bundles(count, random))
    bundles += [_delegated(), _nothing_to_train()]
    for each in whole_programs():
        damage = bytes(512 * each.trains)
        bundles += [bundle(each.program, each.inputs, each.data or b"", damage, random.randbytes(8)) for _ in range(2)]
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(bundles):
        (folder / f"seed{number}").write_bytes(content)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]), int(sys.argv[2]))
