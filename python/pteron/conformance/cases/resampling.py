"""Resizing images, and sampling them on a grid."""

import numpy as np

from ..case import T, Values, case, rejects

NEAREST, BILINEAR = "aten::upsample_nearest2d.vec_out", "aten::upsample_bilinear2d.vec_out"
ANTIALIASED = "aten::_upsample_bilinear2d_aa.out"
GRID2, GRID3 = "aten::grid_sampler_2d.out", "aten::grid_sampler_3d.out"
FLAGS = (False, True)
WIDE = "float32,float64"
FAR = [np.nan, np.inf, -np.inf, 3.25]

CASES = [
    *(case(NEAREST, T(2, 3, 4, 5), size, None) for size in ([8, 10], [3, 13], [1, 1])),
    *(case(NEAREST, T(1, 2, 4, 4), None, factors) for factors in ([1.2, 2.2], [0.6, 1.7])),
    case(NEAREST, T(1, 1, 4, 4), None, [40.0, 2.2]),  # large outputs follow the factor, small ones the sizes
    case(NEAREST, T(1, 2, 2, 122), [3, 300], None),
    case(NEAREST, T(0, 2, 2, 2), [3, 3], None),
    rejects(NEAREST, T(1, 1, 2, 2), [4, 4], [2.0, 2.0], blame="output_size"),
    rejects(NEAREST, T(1, 1, 2, 2), None, [0.1, 1.0], blame="scale_factors"),
    rejects(NEAREST, T(1, 2, 2), [4, 4], None, blame="input"),
    *(case(BILINEAR, T(2, 3, 4, 5), size, align, None) for size in ([7, 11], [3, 5], [1, 2]) for align in FLAGS),
    *(case(BILINEAR, T(1, 5, 4, 6), None, align, [1.7, 0.6]) for align in FLAGS),
    case(BILINEAR, T(1, 2, 2, 75), None, False, [2.0, 4.0]),
    case(BILINEAR, T(1, 19, 1, 3), [2, 6], False, None, only="float32"),
    rejects(BILINEAR, T(1, 1, 2, 2), [0, 4], False, None, blame="output_size"),
    rejects(BILINEAR, T(1, 0, 2, 2), [4, 4], False, None, blame="input"),
    *(case(ANTIALIASED, T(2, 2, 9, 8), size, align) for size in ([4, 3], [12, 8], [1, 13]) for align in FLAGS),
    case(ANTIALIASED, T(1, 2, 40, 90), [3, 2], False),  # each output has dozens of taps
    case(ANTIALIASED, T(1, 1, 10, 10), [4, 17], False, 0.45, 1.75),
    rejects(ANTIALIASED, T(1, 1, 2, 2), [2, 0], False, blame="output_size"),
    *(
        case(GRID2, T(2, 3, 4, 5), T(2, 3, 4, 2, low=-2.5, high=2.5), mode, padding, align, only=WIDE)
        for mode in range(3)
        for padding in range(3)
        for align in FLAGS
    ),
    *(
        case(GRID3, T(2, 2, 3, 4, 5), T(2, 2, 3, 2, 3, low=-2, high=2), mode, padding, align, only=WIDE)
        for mode in range(2)
        for padding in range(3)
        for align in FLAGS
    ),
    *(case(GRID2, T(1, 2, 2, 4), Values([[[[x, 0.25] for x in FAR]]]), 0, padding, False) for padding in range(3)),
    *(case(GRID3, T(1, 2, 1, 2, 4), Values([[[[[x, 0.25, 0] for x in FAR]]]]), 0, pad, False) for pad in range(3)),
    case(GRID2, T(1, 1, 1, 4), Values([[[[-0.5, 0], [0, 0], [0.5, 0]]]]), 1, 0, False),  # ties go to the even pixel
    case(GRID2, T(1, 1, 1, 1), T(1, 2, 2, 2, low=-3, high=3), 0, 2, True, only=WIDE),
    case(GRID2, T(1, 2, 3, 3), T(1, 0, 2, 2), 0, 0, False),
    rejects(GRID2, T(1, 1, 2, 2), T(2, 2, 2, 2), 0, 0, False, blame="grid"),
    rejects(GRID2, T(1, 1, 0, 2), T(1, 2, 2, 2), 0, 0, False, blame="input"),
    rejects(GRID3, T(1, 1, 2, 2, 2), T(1, 1, 1, 1, 3), 2, 0, False, blame="interpolation_mode"),
]
