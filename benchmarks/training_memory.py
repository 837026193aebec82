"""What a training step costs on a Cortex-M4 under QEMU: of the digit classifier, of DS-CNN and of an LSTM.

python benchmarks/training_memory.py
"""

import re
import tempfile
from pathlib import Path
from typing import Any

import networks
import numpy as np
import torch
from exports import TRAINING, example, exported
from timing import print_header, print_row

import pteron
from pteron import export, formats
from pteron.firmware import BOARDS, Image, Invocation, Library

BOARD = BOARDS["mps2-an386"]
MODES: dict[str, dict[str, Any]] = {
    "All layers": {},
    "All layers, early updates": {"early_updates": True},
    "Last layer": {"train": "net.7.*"},
}
LARGER_MODES: dict[str, dict[str, dict[str, Any]]] = {
    "DS-CNN": {
        "Last layer": {"train": "5.2.*"},
        "All biases": {"train": "*.bias"},
        "All layers, early updates": {"early_updates": True},
        **{f"The same with `--ram {ram}`": {"early_updates": True, "ram": ram} for ram in (500_000, 350_000, 260_000)},
    },
    "LSTM": {"All layers": {}},
}


def planned(program: bytes) -> int:
    return sum(formats.summary(program)["forward"].memory.values())


def forward_instructions(source: bytes, image: np.ndarray, folder: Path) -> int:
    pteron.Trainer(pteron.load(source), pteron.SGD()).save_inference(folder / "inference.pte", batch=len(image))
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


def second_loss(source: bytes, inputs: list[np.ndarray], options: dict[str, Any]) -> float:
    host = pteron.Trainer(pteron.load(source, train=options.get("train", ())), pteron.SGD(0.01))
    host.step(*inputs)
    return host.step(*inputs)[0]


def digits(folder: Path) -> None:
    print_header("Batch", "Trained", "Stock plan", "Plan", "RAM", "Stack", "Instructions", "Step / forward")
    for batch in 8, 1:
        source, inputs = exported(f"{TRAINING}_{batch}", "pte").read_bytes(), example(f"{TRAINING}_{batch}")[0]
        forward = forward_instructions(source, inputs[0], folder)
        for label, options in MODES.items():
            program = pteron.optimize(source, target=BOARD.target, **options)
            costs = step_costs(program, inputs, second_loss(source, inputs, options), folder)
            print_row(batch, label, planned(source), planned(program), *costs, costs[-1] / forward)


class Recurrent(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = torch.nn.LSTM(40, 64, batch_first=True), torch.nn.Linear(64, 12)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.head(self.lstm(frames)[0][:, -1])


def larger(folder: Path) -> None:
    print_header("Network", "Trained", "Calls", "Model", "Plan", "RAM", "Instructions")
    examples = {"DS-CNN": networks.build("ds_cnn"), "LSTM": (Recurrent(), (torch.randn(1, 128, 40),))}
    for name, (network, (x,)) in examples.items():
        label = torch.zeros(1, dtype=torch.int64)
        source, inputs = (
            export.training(network, torch.nn.functional.cross_entropy, x, label),
            [x.numpy(), label.numpy()],
        )
        for mode, options in LARGER_MODES[name].items():
            program = pteron.optimize(source, target=BOARD.target, **options)
            ram, _, instructions = step_costs(program, inputs, second_loss(source, inputs, options), folder)
            calls = len(formats.instructions(formats.read(program).methods["forward"]))
            print_row(name, mode, calls, len(program), planned(program), ram, instructions)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        digits(Path(directory))
        print()
        larger(Path(directory))
