"""An empty tensor costs a file nothing, however large its other sizes. No kernel may count through those."""

import contextlib
import itertools
import math

import numpy as np
import pytest

import pteron
from pteron.conformance import variants
from pteron.conformance.isolate import failures
from pteron.conformance.trial import Trial
from pteron.conformance.values import map_tensors, tensors_in
from pteron.manifest import RUNNABLE
from pteron.native.kernel import KernelCall
from support.programs import Builder

HUGE, SMALL = 2**29 - 1, 5000


def resized(inputs, sizes):
    """The inputs with each size replaced, or None if one is then too large to make."""
    shapes = {x.shape: [sizes.get(size, size) for size in x.shape] for x in tensors_in(inputs)}
    if any(math.prod(shape) > SMALL or math.prod(filter(None, shape)) >= 2**59 for shape in shapes.values()):
        return None
    return map_tensors(lambda x: np.resize(x, math.prod(shapes[x.shape])).reshape(shapes[x.shape]), inputs)


def hollow_calls(op):
    cases = [x for x in variants.cases_by_operator()[op] if not x.blame and variants.elements(x) <= SMALL]
    for case in cases[:6]:
        trial = Trial(case, variants.FLOAT32 if variants.FLOAT32 in case.dtypes else case.dtypes[0], 0)
        sizes = sorted({size for x in tensors_in(trial.inputs) for size in x.shape})[:5]
        for zero, *huge in [*itertools.permutations(sizes, 2), *itertools.permutations(sizes, 3)]:
            if huge == sorted(huge) and (inputs := resized(trial.inputs, {zero: 0} | dict.fromkeys(huge, HUGE))):
                yield KernelCall(trial.operator, inputs, [None] * len(trial.operator.outputs), trial.out_dtype)


def check(op):
    for call in hollow_calls(op):
        with contextlib.suppress(pteron.Error):
            call.prepare()
            pairs = enumerate(zip(call.operator.outputs, call.operator.wanted(call.inputs), strict=True))
            outputs = [x for at, (out, wanted) in pairs if wanted and out.code != "R" for x in call.output_types(at)]
            if call.context.scratch_used + sum(math.prod(x[1]) for x in outputs if x) < 2**20:
                call.run()


def test_every_kernel_ends():
    assert failures(check, [op for op in RUNNABLE if "view" not in RUNNABLE[op].flags]) == []


def test_a_shape_that_numpy_cannot_hold_is_refused():
    b = Builder()
    model = b.model(b.input((0, 1, 1, 1)))
    model.methods["forward"].inputs[0].shape = (0, HUGE, HUGE, HUGE)
    with pytest.raises(pteron.Error, match="NumPy cannot hold"):
        pteron.load(pteron.formats.write(model), optimize=False)
