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
LIMITS = {
    **dict.fromkeys(["ceil", "floor", "round", "trunc"], 0),
    **dict.fromkeys(["erf", "exp", "exp2", "log", "log2", "log10", "log1p", "rsqrt", "sqrt"], 2),
    **dict.fromkeys(["acos", "acosh", "asin", "asinh", "atan", "atanh"], 4),
    **dict.fromkeys(["cos", "cosh", "expm1", "sigmoid", "sin", "sinh", "tanh"], 4),
    **dict.fromkeys(["erfc", "gelu", "tan"], 8),
}

vector_tables = pytest.mark.parametrize("table", [name for name in micro_tables() if name != "scalar"])


def run(name, table, *inputs):
    """The kernel's result, and the reference's in double precision."""
    operator = OPERATORS[f"aten::{name}"]
    call = KernelCall(operator, operator.bind(inputs, {}), [None])
    call.context.micro = micro_tables()[table]
    return call.run() + evaluate(operator.name, operator.bind([x.astype(np.float64) for x in inputs], {}))


@vector_tables
@pytest.mark.parametrize("name", LIMITS)
def test_error_in_last_place(name, table):
    found, exact = run(f"{name}.out", table, POINTS)
    with np.errstate(all="ignore"):
        nearest = exact.astype(np.float32)
        error = np.abs(found - exact) / np.spacing(np.minimum(np.abs(nearest), 3e38))
    finite = np.isfinite(nearest)
    np.testing.assert_array_equal(found[~finite], nearest[~finite])
    np.testing.assert_array_equal(np.signbit(found[exact == 0]), np.signbit(exact[exact == 0]))
    assert error[finite].max() <= LIMITS[name], f"at {POINTS[finite][error[finite].argmax()]}"


@vector_tables
def test_logarithms_of_exact_powers_are_whole(table):
    for base, powers in ((2, np.arange(-149, 128)), (10, np.arange(11))):
        found, _ = run(f"log{base}.out", table, (float(base) ** powers).astype(np.float32))
        np.testing.assert_array_equal(found, powers)


@vector_tables
def test_fmod_is_exact(table):
    divisors = np.random.default_rng(0).permutation(POINTS)
    with np.errstate(over="ignore", invalid="ignore"):
        near_multiples = divisors * np.arange(POINTS.size, dtype=np.float32)
    for dividends in (POINTS, near_multiples):
        np.testing.assert_array_equal(*run("fmod.Tensor_out", table, dividends, divisors))


@vector_tables
def test_pow_is_off_by_under_one_place(table):
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        any_result = (rng.uniform(-160, 135, POINTS.size) / np.log2(np.abs(POINTS))).astype(np.float32)
        for exponents in (any_result, np.rint(any_result), rng.permutation(POINTS)):
            found, exact = run("pow.Tensor_Tensor_out", table, POINTS, exponents)
            nearest = exact.astype(np.float32)
            is_plain = np.isfinite(nearest) & (nearest != 0)
            np.testing.assert_array_equal(found[~is_plain], nearest[~is_plain])
            assert (np.abs(found - exact) / np.spacing(np.abs(nearest)))[is_plain].max() < 1


@vector_tables
def test_whole_powers_are_exact(table):
    bases, exponents = np.arange(-15, 16, dtype=np.float32)[:, None], np.arange(7, dtype=np.float32)
    np.testing.assert_array_equal(*run("pow.Tensor_Tensor_out", table, bases, exponents))
