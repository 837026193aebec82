"""Each runtime as a function that runs a network once and returns its first output.

For the training network that is a whole step: forward, backward and an SGD update.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from exports import TRAINING, example, exported

import pteron
from pteron.native.library import micro_tables

Run = Callable[[], np.ndarray]
LEARNING_RATE = 1e-4


def in_pteron(name: str, kind: str = "pte", **options: object) -> Run:
    inputs, program = example(name)[0], pteron.load(exported(name, kind), **options)
    call = pteron.Trainer(program, pteron.SGD(LEARNING_RATE)).step if name == TRAINING else program.run
    return lambda: call(*inputs)[0]


def on_each_table(name: str, kind: str) -> dict[str, Run]:
    """Pteron with each set of vector instructions that this CPU has, best first."""
    return {table: in_pteron(name, kind, kernels=table) for table in micro_tables() if table != "scalar"}


def executorch_file(path: Path, inputs: Sequence[np.ndarray], threads: int = 1) -> Run:
    import torch
    from executorch.extension.pybindings import portable_lib

    if portable_lib._threadpool_get_thread_count() != threads:
        portable_lib._unsafe_reset_threadpool(threads)
    torch.set_num_threads(threads)
    module, tensors = portable_lib._load_for_executorch(str(path)), [torch.from_numpy(x) for x in inputs]
    return lambda: module.forward(tensors)[0]


def in_executorch(name: str, kind: str = "pte", threads: int = 1) -> Run:
    """Its training step has no update, which can only flatter it."""
    return executorch_file(exported(name, kind), example(name)[0], threads)


def in_onnxruntime(name: str, threads: int = 1) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(exported(name, "onnx"), options, ["CPUExecutionProvider"])
    feed = {each.name: x for each, x in zip(session.get_inputs(), example(name)[0], strict=True)}
    return lambda: session.run(None, feed)[0]


def training_in_pytorch(threads: int = 1) -> Run:
    import networks
    import torch

    torch.set_num_threads(threads)
    network, inputs = networks.build(TRAINING)
    optimizer = torch.optim.SGD(network.parameters(), LEARNING_RATE)

    def step() -> np.ndarray:
        optimizer.zero_grad()
        loss = network(*inputs)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def check(name: str, runs: dict[str, Run]) -> None:
    """Fail unless each run's first call gives PyTorch's answer."""
    answer = example(name)[1]
    for label, run in runs.items():
        np.testing.assert_allclose(
            run(), answer, rtol=1e-4, atol=2.5e-4 * abs(answer).max(), err_msg=f"{name}: {label}"
        )
