"""The float32 functions, on every micro-kernel table, across the whole range of floats."""

import numpy as np
import pytest

from pteron.manifest import OPERATORS
from pteron.native.kernel import KernelCall
from pteron.native.library import micro_tables
from pteron.reference import evaluate

EDGES = [0, 1e-45, 0.5, 1, 1.5, 88.72283, 88.72284, 103.97, 103.98, 2**23 - 0.5, 3.4028235e38, np.inf, np.nan]
EVERY_EXPONENT = np.arange(0, 0x7F800000, 100_003, dtype=np.uint32).view(np.float32)
SIZES = np.concatenate([EDGES, EVERY_EXPONENT, np.linspace(0, 16, 20_011), np.linspace(80, 106, 2_003)])
POINTS = np.concatenate([SIZES, -SIZES]).astype(np.float32)

# The most units in the last place that each may be off by.
LIMITS = {"exp": 2, "expm1": 4, "log": 2, "erf": 2, "tanh": 3, "sigmoid": 3, "gelu": 8, "rsqrt": 2, "sqrt": 0.5}
LIMITS |= dict.fromkeys(("ceil", "floor", "round", "trunc"), 0)


@pytest.mark.parametrize("table", [name for name in micro_tables() if name != "scalar"])
@pytest.mark.parametrize("name", LIMITS)
def test_error_in_last_place(name, table):
    operator = OPERATORS[f"aten::{name}.out"]
    call = KernelCall(operator, operator.bind([POINTS], {}), [None])
    call.context.micro = micro_tables()[table]
    (found,) = call.run()
    (exact,) = evaluate(operator.name, operator.bind([POINTS.astype(np.float64)], {}))

    with np.errstate(all="ignore"):
        nearest = exact.astype(np.float32)
        error = np.abs(found - exact) / np.spacing(np.minimum(np.abs(nearest), 3e38))
    finite = np.isfinite(nearest)
    np.testing.assert_array_equal(found[~finite], nearest[~finite])
    np.testing.assert_array_equal(np.signbit(found[exact == 0]), np.signbit(exact[exact == 0]))
    assert error[finite].max() <= LIMITS[name], f"at {POINTS[finite][error[finite].argmax()]}"
