"""Classify handwritten digits, check C against NumPy, and train the classifier from scratch.

pteron demo
"""

import argparse
import time

import numpy as np

from ... import demo
from ...dtypes import Array
from ...runner.lockstep import compare_steps
from ...runner.program import Program, load
from ...training.optimizers import SGD
from ...training.trainer import Trainer
from ..report import say

BATCH, SHOWN, EPOCHS, REPORTS_PER_EPOCH = 8, 5, 2, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def _draw(images: Array, captions: list[str]) -> None:
    cells = images.reshape(len(images), 7, 4, 14, 2).mean(axis=(2, 4))
    for row in range(7):
        say("  " + " ".join("".join(" .:+#@"[min(int(ink * 7), 5)] for ink in cell[row]) for cell in cells))
    say("  " + " ".join(caption.center(14) for caption in captions))


def _classify(program: Program, images: Array, labels: Array) -> None:
    start = time.perf_counter()
    guesses = np.array([program.run(image[None])[0].argmax() for image in images])
    each = (time.perf_counter() - start) / len(images)
    _draw(images[:SHOWN], [f"reads {guess}" for guess in guesses[:SHOWN]])
    say(f"  {np.mean(guesses == labels):.1%} of {len(images):,} unseen digits right, at {each * 1e6:.0f} us each")


def _accuracy(program: Program, images: Array, labels: Array) -> float:
    batches = zip(images.reshape(-1, BATCH, 1, 28, 28), labels.reshape(-1, BATCH), strict=True)
    return float(np.mean([program.run(x, y)[1].argmax(1) == y for x, y in batches]))


def _train(unseen: tuple[Array, Array]) -> None:
    program, (images, labels) = load(demo.TRAINING), demo.digits()
    trainer = Trainer(program, SGD(lr=0.02, momentum=0.9))
    rng, steps = np.random.default_rng(0), 0
    say(f"  step {steps:4}{'':38}{_accuracy(program, *unseen):6.1%} of unseen digits right")
    for _ in range(EPOCHS):
        for batches in rng.permutation(len(images)).reshape(REPORTS_PER_EPOCH, -1, BATCH):
            loss = np.mean([trainer.step(images[batch], labels[batch])[0] for batch in batches])
            steps += len(batches)
            trainer.optimizer.lr *= 0.8
            bar = "#" * min(round(loss * 20), 24)
            say(f"  step {steps:4}  loss {loss:.3f} {bar:25}{_accuracy(program, *unseen):6.1%}")


def run(args: argparse.Namespace) -> int:
    program, (images, labels) = load(demo.CLASSIFIER), demo.digits(unseen=True)
    say("1. A small CNN from the stock ExecuTorch exporter reads handwritten digits (MNIST)")
    _classify(program, images, labels)
    say()
    say("2. Each instruction, in C against NumPy")
    compared, difference = compare_steps(program, "forward", [images[:1]])
    say(f"  {difference or f'all {compared} kernel calls agree'}")
    say()
    say("3. The same network learns from scratch, with SGD in C")
    _train((images, labels))
    return 1 if difference else 0
