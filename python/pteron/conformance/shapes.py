"""Outputs for a call that the reference refuses, and so gives no shapes for."""

import contextlib
from typing import Any

from ..errors import Error
from ..ir.graph import Symbol, Tensor
from ..native.kernel import KernelCall
from .trial import Trial, fits


def outputs_by_kernel(trial: Trial) -> tuple[list[Any], bool]:
    """The outputs that Pteron's own kernel asks for, so that no kernel can refuse the call for their sake.

    Also whether any is a mere guess, because the kernel gave up before it or wants one that is too large.
    """
    operator = trial.operator
    kernel = KernelCall(operator, trial.inputs, [None] * len(operator.outputs), trial.out_dtype)
    with contextlib.suppress(Error):
        kernel.prepare()
    outputs: list[Any] = []
    guessed = False
    for index, (argument, wanted) in enumerate(zip(operator.outputs, operator.wanted(trial.inputs), strict=True)):
        if not wanted or argument.code == "R":
            outputs.append(Symbol(0) if wanted else None)
            continue
        tensors = []
        for found in kernel.output_types(index):
            known = found is not None and fits(found[1])
            dtype, shape = found if found and known else (trial.out_dtype or trial.dtype, (1,))
            tensors.append(Tensor(dtype, shape, dynamic="data_dependent" in operator.flags))
            guessed |= not known
        outputs.append(tensors if argument.code == "W" else tensors[0])
    return outputs, guessed
