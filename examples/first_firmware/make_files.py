"""Write the files that docs/tutorials/first-firmware.md starts from, into the current folder.

python examples/first_firmware/make_files.py
"""

import shutil
from pathlib import Path

import numpy as np

from pteron import demo

shutil.copy(demo.CLASSIFIER, "digits.pte")
np.save("samples.npy", demo.digits()[0][::40])
digit = demo.digits(unseen=True)[0][:1]
np.save("digit.npy", digit)
Path("app").mkdir(exist_ok=True)
digit.astype("<f4").tofile("app/digit.bin")
