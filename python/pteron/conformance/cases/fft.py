"""Fourier transforms. A NaN or an infinity spreads in a way that depends on the algorithm, so inputs are finite."""

from ..case import T, case, rejects

C2C, R2C, C2R = "aten::_fft_c2c.out", "aten::_fft_r2c.out", "aten::_fft_c2r.out"
# Each radix alone and mixed, odd and even, and lengths with a large prime factor.
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 11, 26, 64, 97, 105, 400, 512)

CASES = [
    *(case(R2C, T(n, finite=True), [0], 0, True) for n in LENGTHS),
    *(case(C2R, T(n // 2 + 1, finite=True), [0], 2, n) for n in LENGTHS),
    *(case(R2C, T(19, n, finite=True), [1], 1, onesided) for n in (12, 13, 22, 40) for onesided in (False, True)),
    *(case(C2R, T(19, n // 2 + 1, finite=True), [1], 1, n) for n in (12, 13, 22, 40)),
    *(case(R2C, T(4, 11, 6, finite=True), dims, 2, True) for dims in ([0], [1, 2], [2, 0], [0, 1, 2])),
    case(R2C, T(3, 5, 4, finite=True), [0, 2], 0, False),
    *(case(C2R, T(4, 11, 4, finite=True), dims, 0, 6) for dims in ([0], [1, 2], [2, 0], [0, 1, 2])),
    case(C2R, T(3, 4, finite=True), [0, 1], 1, 7),
    rejects(R2C, T(4), [0], 0, True, only="int32", blame="self"),
    rejects(R2C, T(0, 4), [1], 0, True, blame="self"),
    rejects(C2R, T(4), [0], 0, 6, blame="self"),
    rejects(C2R, T(4), [0], 0, 2, only="complex64", blame="last_dim_size"),
    *(case(C2C, T(n, finite=True), [0], 0, forward) for n in LENGTHS for forward in (False, True)),
    *(case(C2C, T(19, n, finite=True), [1], 1, forward) for n in (12, 13, 40) for forward in (False, True)),
    *(case(C2C, T(4, 11, 6, finite=True), dims, 2, False) for dims in ([], [0], [1, 2], [2, 0], [0, 1, 2])),
    rejects(C2C, T(4), [0], 0, True, blame="self"),
    rejects(C2C, T(4, 3), [1, 1], 0, True, only="complex64", blame="dim"),
]
