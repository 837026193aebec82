"""The demo's files, made by examples/export_digits.py.

digits.pte is a trained CNN. digits_training.pte is the same network untrained, with its loss and gradients, for
batches of 8, and digits_tuning.pte has it trained, for batches of 1.
digits.npz has 5,000 digits from MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges.
"""

from pathlib import Path

import numpy as np

from ..dtypes import Array

CLASSIFIER = Path(__file__).with_name("digits.pte")
TRAINING = Path(__file__).with_name("digits_training.pte")


def digits(unseen: bool = False) -> tuple[Array, Array]:
    """Images as float32[N, 1, 28, 28] from 0 to 1, and their labels: 4,000 to train on, or 1,000 others."""
    prefix = "unseen_" if unseen else ""
    with np.load(Path(__file__).with_name("digits.npz")) as arrays:
        return arrays[f"{prefix}images"].astype(np.float32) / 255, arrays[f"{prefix}labels"].astype(np.int64)
