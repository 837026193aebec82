"""Larger models on the Cortex-M4, with int8 inputs and outputs: RAM, instructions, model bytes and what stays float.

    python benchmarks/devices.py [NETWORK ...] [--no-baseline]

Each network has seeded random weights, and is quantized on random inputs. One with a budget of RAM is also run with
none, which takes as long again. Integer outputs must have the same bytes on the board as on this machine, with the
budget and without. Float outputs may differ by rounding.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from exports import exported
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.dtypes import Array
from pteron.firmware import BOARDS, Image, Invocation, Library
from pteron.ir.graph import Call, tensors_in, writes

# The title of each network, and its budget of RAM.
NETWORKS = {
    "mobilenet_v2": ("MobileNetV2-1.0, 224 x 224", 256_000),
    "mobilenet_v2_160": ("MobileNetV2-0.35, 160 x 160", 128_000),
    "unet": ("U-Net, 96 x 96", 200_000),
    "yolo": ("YOLO, 160 x 160", 128_000),
    "streaming_tcn": ("Streaming TCN, one frame", None),
    "lstm": ("LSTM, 25 steps", None),
    "transformer": ("Transformer, 2 layers", None),
}
BOARD = BOARDS["mps2-an386"]
PLENTY = 2**30
IMAGE_SAMPLES, OTHER_SAMPLES = 2, 32


def quantized(name: str, activations: str) -> tuple[bytes, Array]:
    """The program, and an input that did not calibrate it."""
    path = exported(name, "pte")
    (declared,) = formats.read(path.read_bytes()).methods["forward"].inputs
    count = IMAGE_SAMPLES if len(declared.shape) == 4 else OTHER_SAMPLES
    *samples, other = np.random.default_rng(0).standard_normal((count + 1, *declared.shape), np.float32)
    return pteron.quantize(path, samples, activations=activations).program, other


def on_board(program: bytes, x: Array, expected: list[Array]) -> tuple[int, int]:
    """Its RAM and its instructions."""
    with tempfile.TemporaryDirectory() as folder:
        image = Image(Library(program), BOARD, Path(folder), [Invocation([x])])
        (call,) = image.run().calls
    for found, wanted in zip(call.outputs, expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-6)
        else:
            np.testing.assert_array_equal(found, wanted, strict=True)
    return image.ram_bytes, call.instructions


def float_layers(program: bytes) -> str:
    """The calls that compute floats, not counting those that only convert or move them."""
    calls = [node for node in formats.read(program).methods["forward"].nodes if isinstance(node, Call)]
    computing = [call for call in calls if not (call.has("moves") or call.has("dequantizes"))]
    floats = [call for call in computing if any(x.dtype.kind == "f" for x in tensors_in(writes(call)))]
    counts = Counter(call.operator.symbol for call in floats)
    return ", ".join(f"{count} {symbol}" for symbol, count in counts.items()) or "none"


def measure(name: str, activations: str, has_baseline: bool) -> None:
    source, x = quantized(name, activations)
    title, budget = NETWORKS[name]
    whole = pteron.optimize(source, target=BOARD.target, int8_io=True, ram=PLENTY)
    fitted = pteron.optimize(source, target=BOARD.target, int8_io=True, ram=budget) if budget else whole
    host = pteron.load(whole, optimize=False)
    (mapping,), _ = host.quantization()
    x = mapping.quantize(x) if mapping else x
    expected = host.run(x)
    ram, instructions = on_board(fitted, x, expected)
    assert ram <= (budget or PLENTY), f"{name} takes {ram:,} bytes"
    whole_ram, whole_instructions = on_board(whole, x, expected) if budget and has_baseline else (None, None)
    ratio = whole_instructions and f"{instructions / whole_instructions:.3f}"
    print_row(title, budget, ram, whole_ram, instructions, ratio, len(fitted), float_layers(whole))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("networks", nargs="*", metavar="NETWORK", help=f"default: {' '.join(NETWORKS)}")
    parser.add_argument("--activations", default="int8", help="as for `pteron quantize` (default: int8)")
    parser.add_argument("--no-baseline", dest="baseline", action="store_false", help="skip the runs with no budget")
    args = parser.parse_args()
    if unknown := set(args.networks) - set(NETWORKS):
        parser.error(f"there is no network {min(unknown)!r}")
    print_header("Network", "Budget", "RAM", "Untiled RAM", "Instructions", "Over untiled", "Model", "Float layers")
    for name in args.networks or NETWORKS:
        measure(name, args.activations, args.baseline)


if __name__ == "__main__":
    main()
