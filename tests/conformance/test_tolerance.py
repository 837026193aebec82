"""The manual states the allowances that the suite grants."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from pteron.conformance import tolerance

PAGE = (Path(__file__).parents[2] / "docs/reference/conformance.md").read_text()

RULES = {
    "EXACT": "No allowance",
    "SIGNED_ZERO": "The sign of a zero must match",
    "RELATIVE_TO_ONE": "The floor is relative to 1",
    "RELATIVE_TO_LARGEST": "The floor is relative to the largest result",
}


def cell_after(heading):
    """The second cell of the row whose first starts with this heading."""
    return re.search(rf"^\| {heading}[^|]*\|([^|]*)\|", PAGE, re.M)[1]


@pytest.mark.parametrize("name", [name for name, value in vars(tolerance).items() if isinstance(value, set)])
def test_each_rule_lists_its_families(name):
    assert set(re.findall(r"`(\w+)`", cell_after(RULES[name]))) == getattr(tolerance, name)


def test_the_sizes_are_those_of_the_code():
    def epsilons(dtype):
        return tolerance.relative(np.dtype(dtype)) / float(ml_dtypes.finfo(dtype).eps)

    assert f"{epsilons(np.float32):g} epsilons times the result, or {epsilons(np.float16):g} for" in cell_after(
        "Rounding"
    )
    floor = tolerance.rounding_error("softmax", np.zeros(1, np.float32)).item() / np.finfo(np.float32).eps
    assert f"{floor:g} epsilons times 1" in cell_after("Floor")
