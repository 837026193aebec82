"""The RAM of .tflite models as firmware, beside the arena that TensorFlow Lite Micro takes for the same files.

    pip install tflite-micro
    python benchmarks/tflite.py MODEL.tflite ... [--board mps2-an386]

RAM is all that the image has but its stack. The arena is the total of TensorFlow Lite Micro's recording allocator. That
is a 64-bit build, so its bookkeeping is larger than on a device. Its head holds only tensors, and is the same there.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from timing import print_header, print_row

import pteron
from pteron.cli.arrays import made_up
from pteron.firmware import BOARDS, Image, Invocation, Library

# The allocator prints from C, so it gets a process of its own.
_RECORD = """
import sys
from tflite_micro.python.tflite_micro import runtime
runtime.Interpreter.from_file(sys.argv[1], arena_size=2**25).print_allocations()
"""


def arena_of(path: Path) -> list[int]:
    """Its total and its head."""
    log = subprocess.run([sys.executable, "-c", _RECORD, path], capture_output=True, text=True, check=True).stderr
    return [int(size) for size in re.findall(r"Arena allocation (?:total|head) (\d+)", log)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--board", choices=BOARDS, default="mps2-an386")
    args = parser.parse_args()
    board, ratios = BOARDS[args.board], []
    print_header("model", "RAM", "arena", "its head", "RAM / arena", "instructions", "code", "model / file")
    with tempfile.TemporaryDirectory() as folder:
        for path in args.models:
            library = Library(pteron.optimize(path, target=board.target))
            image = Image(library, board, Path(folder), [Invocation(made_up(library.model.methods["forward"].inputs))])
            total, head = arena_of(path)
            ratios.append(image.ram_bytes / total)
            sizes = image.run().calls[0].instructions, image.code_bytes, library.model_bytes / path.stat().st_size
            print_row(path.stem, image.ram_bytes, total, head, ratios[-1], *sizes)
    print(f"RAM / arena: the geometric mean is {geometric_mean(ratios):.2f}, and the largest is {max(ratios):.2f}")


if __name__ == "__main__":
    main()
