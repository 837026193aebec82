"""What a training step of the digit classifier costs on a Cortex-M4 under QEMU, beside its forward pass alone.

python benchmarks/training_memory.py
"""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from exports import TRAINING, example, exported
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.firmware import BOARDS, Image, Invocation, Library

BOARD = BOARDS["mps2-an386"]
MODES: dict[str, dict[str, Any]] = {
    "all layers": {},
    "all layers, early updates": {"early_updates": True},
    "last layer": {"train": "net.7.*"},
}


def planned(program: bytes) -> int:
    return sum(formats.summary(program)["forward"].memory.values())


def forward_instructions(source: bytes, image: np.ndarray, folder: Path) -> int:
    pteron.Trainer(pteron.load(source), pteron.SGD()).save_inference(folder / "inference.pte")
    library = Library(pteron.optimize(folder / "inference.pte", target=BOARD.target))
    return Image(library, BOARD, folder / "forward", [Invocation([image], "forward")]).run().calls[0].instructions


def step_costs(program: bytes, inputs: list[np.ndarray], loss: float, folder: Path) -> tuple[int, int, int]:
    """RAM, stack and instructions. The loss of the second step must be `loss`."""
    image = Image(Library(program), BOARD, folder / "training", main=Path(__file__).with_suffix(".c"))
    for name, array in zip(("image.bin", "labels.bin"), inputs, strict=True):
        array.tofile(image.directory / name)
    run = image.run()
    found = np.frombuffer(bytes.fromhex(re.findall(r"bytes (\w+)", run.console)[0]), np.float32)
    np.testing.assert_allclose(found, loss, rtol=1e-4)
    return image.ram_bytes, run.stack_bytes, int(re.findall(r"step (\d+)", run.console)[-1])


def main(folder: Path) -> None:
    print_header("batch", "trained", "stock plan", "plan", "RAM", "stack", "instructions", "step / forward")
    for batch in 8, 1:
        source, inputs = exported(f"{TRAINING}_{batch}", "pte").read_bytes(), example(f"{TRAINING}_{batch}")[0]
        forward = forward_instructions(source, inputs[0], folder)
        for label, options in MODES.items():
            host = pteron.Trainer(pteron.load(source, train=options.get("train", ())), pteron.SGD(0.01))
            host.step(*inputs)
            program = pteron.optimize(source, target=BOARD.target, **options)
            costs = step_costs(program, inputs, host.step(*inputs)[0], folder)
            print_row(batch, label, planned(source), planned(program), *costs, costs[-1] / forward)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
