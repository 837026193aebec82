"""Run a program on arrays from files.

pteron run model.pte --input image.npy --output scores.npy
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from ...dtypes import kind
from ...reference.promotion import widen
from ...runner.inputs import type_text
from .. import options
from ..arrays import write_outputs
from ..report import print_json, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_call(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="Y.npz", help="save the outputs: .npz, or .npy for one")


def _as_json(output: Any) -> Any:
    """JSON has no complex numbers, NaN or infinities: those become pairs and strings."""
    if isinstance(output, float):
        return output if np.isfinite(output) else str(output)
    if not isinstance(output, np.ndarray):
        return output
    wide = widen(output)
    flat = (np.stack([wide.real, wide.imag], -1) if kind(output.dtype) == "complex" else wide).ravel()
    return {"dtype": output.dtype.name, "shape": output.shape, "values": list(map(_as_json, flat.tolist()))}


def run(args: argparse.Namespace) -> int:
    program = options.loaded(args)
    outputs = program.run(*options.inputs_for(args, program), method=args.method)
    if args.output:
        write_outputs(args.output, outputs)
    if args.json:
        print_json({"outputs": list(map(_as_json, outputs))})
        return 0
    for index, output in enumerate(outputs):
        if isinstance(output, np.ndarray):
            values = np.array2string(output.ravel(), max_line_width=10**4, precision=5, threshold=16)
            say(f"output {index}: {type_text(output.dtype, output.shape)} {values}")
        else:
            say(f"output {index}: {output!r}")
    return 0
