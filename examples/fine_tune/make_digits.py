"""Write the inverted digits that main.c reads: 400 to learn from, and 200 others to be measured on.

python examples/fine_tune/make_digits.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from pteron import demo

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for name, count, unseen in ("lessons.bin", 400, False), ("unseen.bin", 200, True):
    images, labels = demo.digits(unseen)
    records = np.empty(count, [("pixels", "<f4", (1, 28, 28)), ("label", "<i8")])
    records["pixels"], records["label"] = 1 - images[:count], labels[:count]
    records.tofile(folder / name)
np.float64(0.005).tofile(folder / "rate.bin")
