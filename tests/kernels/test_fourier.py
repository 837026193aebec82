"""Fourier transforms at more lengths than the conformance cases have."""

import numpy as np
import pytest

import pteron
from support.programs import Builder


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 5e-15)])
def test_every_kind_of_length_goes_there_and_back(dtype, tolerance):
    rng = np.random.default_rng(0)
    for length in (*range(1, 80), 961, 1009, 2018, 3375, 4096):
        signal = rng.standard_normal((5, length)).astype(dtype)
        spectrum, wanted = pteron.ops.fft_r2c(signal, [1], 0, True), np.fft.rfft(signal.astype(np.float64))
        assert abs(spectrum - wanted).max() <= tolerance * abs(wanted).max(), length
        assert abs(pteron.ops.fft_c2r(spectrum, [1], 2, length) - signal).max() <= tolerance * abs(signal).max(), length


def test_a_nan_stays_in_its_line():
    signal = np.ones((3, 12), np.float32)
    signal[1, 4] = np.nan
    assert np.isnan(pteron.ops.fft_r2c(signal, [1], 0, True)).any(1).tolist() == [False, True, False]


def test_a_dynamic_length_may_be_a_prime_that_needs_more_scratch_than_its_bound():
    b = Builder()
    data = b.pte(b.fft_r2c(b.input((1 << 16,), dynamic=True), [0], 0, True))
    signal = b.array((65521,))
    (spectrum,) = pteron.load(data, optimize=False).run(signal)
    np.testing.assert_allclose(spectrum, np.fft.rfft(signal), atol=2e-3)
