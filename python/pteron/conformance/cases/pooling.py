"""Max and average pooling, fixed and adaptive, and their gradients."""

from dataclasses import replace

import numpy as np

from ..case import Index, T, Values, case, rejects

MAX2, MAX3 = "aten::max_pool2d_with_indices.out", "aten::max_pool3d_with_indices.out"
AVG2, AVG3 = "aten::avg_pool2d.out", "aten::avg_pool3d.out"
ADAPTIVE2 = ("aten::_adaptive_avg_pool2d.out", "aten::adaptive_max_pool2d.out")
ADAPTIVE3 = ("aten::_adaptive_avg_pool3d.out", "aten::adaptive_max_pool3d.out")
MAX_BACKWARD = "aten::max_pool2d_with_indices_backward.grad_input"
AVG_BACKWARD = "aten::avg_pool2d_backward.grad_input"
ADAPTIVE_BACKWARD = "aten::_adaptive_avg_pool2d_backward.out"
COL2IM = "aten::col2im.out"
HALVING = ([2, 2], [2, 2], [0, 0])

CASES = [
    *(case(op, T(2, 3, 6, 7), [2, 2]) for op in (MAX2, AVG2)),
    *(case(op, T(3, 7, 8), [3, 2], [2, 3], [1, 1], ceil_mode=True) for op in (MAX2, AVG2)),
    *(case(op, T(0, 2, 4, 4), [2], only="float32") for op in (MAX2, AVG2)),
    *(case(op, T(1, 1, 2, 2), [3], [2], ceil_mode=True, only="float32") for op in (MAX2, AVG2)),
    # Rows and channels that cross vector edges, at each step between windows.
    *(case(op, T(1, 2, 5, 71), [3], [step], [1], only="float32") for op in (MAX2, AVG2) for step in (1, 2, 3)),
    *(case(op, T(1, 2, 4, width), [2], only="float32") for op in (MAX2, AVG2) for width in (14, 16, 28, 32, 66)),
    *(case(op, T(2, 37, 5, 4), [3], [2], [1], only="float32") for op in (MAX2, AVG2)),
    *(case(op, T(1, 19, 25, 5), [25, 5], only="float32") for op in (MAX2, AVG2)),
    *(case(op, T(1, 11, 48, 48), [2], only="float32") for op in (MAX2, AVG2)),
    *(case(op, T(2, 2, 4, 5, 6), [2, 3, 2], [1, 2, 2], [1, 1, 0], ceil_mode=True) for op in (MAX3, AVG3)),
    *(case(op, T(2, 4, 4, 9), [2], only="float32") for op in (MAX3, AVG3)),
    *(rejects(op, T(4, 4), [2], blame="self") for op in (MAX2, AVG2, MAX3, AVG3)),
    *(rejects(op, T(1, 0, 4, 4), [2], blame="self") for op in (MAX2, AVG2)),
    *(rejects(op, T(1, 4, 4), size, blame="kernel_size") for op in (MAX2, AVG2) for size in ([0], [5], [2, 2, 2])),
    *(rejects(op, T(1, 4, 4), [2], [0], blame="stride") for op in (MAX2, AVG2)),
    *(rejects(op, T(1, 4, 4), [3], [1], [pad], blame="padding") for op in (MAX2, AVG2) for pad in (-1, 2)),
    case(MAX2, T(1, 2, 3, 141), [2, 3], [1, 2], [1, 1]),  # more windows in a row than a host takes together
    case(MAX2, T(1, 2, 9, 23), [3, 2], [1, 2], [1, 1], [2, 3]),
    case(MAX2, T(1, 3, 2), [2, 2], [1], [1], [1, 3]),  # every window misses the input
    case(MAX2, Values([[[1, 1, 0, 2], [1, 1, 2, 2]]]), [2]),
    case(MAX2, Values([[[np.nan, 1, -np.inf, -np.inf, -0.0, 0.0] * 7] * 2]), [2], only="floating"),
    case(MAX3, T(1, 5, 5, 5), [2], [1], [1], [2, 1, 3], only="float32"),
    case(MAX3, T(1, 1, 1, 1), [2**22 + 1], [1], [2**21], only="float32"),  # over 2^63 taps, with the padding
    rejects(MAX2, T(1, 4, 4), [2], dilation=[0], blame="dilation"),
    case(AVG2, T(2, 6, 6), [3], [2], [1], True, False),
    case(AVG2, T(2, 5, 6), [2, 3], [1], [1], divisor_override=-3),
    case(AVG3, T(2, 3, 4, 5), [3], [2], [1], True, False),
    rejects(AVG2, T(1, 4, 4), [2], divisor_override=0, blame="divisor_override"),
    rejects(AVG2, T(1, 4, 4), [2], only="int32", blame="self"),
    rejects(AVG3, T(1, 2, 4, 4), [3], [1], [1], blame="kernel_size"),
    *(case(op, T(2, 3, 7, 6), size) for op in ADAPTIVE2 for size in ([3, 4], [1, 1], [9, 3])),
    replace(case(ADAPTIVE2[0], T(2, 70, 5, 4), [3, 3]), channels_last=True),
    replace(case(AVG2, T(1, 70, 6, 5), [3], [2], [1], True), channels_last=True),
    *(case(op, T(3, 4, 4), [0, 2], only="float32") for op in ADAPTIVE2),
    *(case(op, T(2, 2, 5, 4, 7), [3, 2, 4]) for op in ADAPTIVE3),
    *(case(op, T(2, 3, 4, 5), [1, 1, 1], only="float32") for op in ADAPTIVE3),
    case(ADAPTIVE2[0], T(2, 1, 20000, low=100, high=101), [1, 1]),  # a running sum would drift or stall
    *(rejects(op, T(1, 4, 4), [2], blame="output_size") for op in ADAPTIVE2),
    *(rejects(op, T(1, 4, 4), [2, -1], blame="output_size") for op in ADAPTIVE2),
    *(rejects(op, T(1, 2, 0, 4), [1, 1, 1], blame="self") for op in ADAPTIVE3),
    # Inputs that no window covers get a zero, whatever the output held.
    case(MAX_BACKWARD, T(2, 3, 2, 3), T(2, 3, 5, 7), *HALVING, [1, 1], False, Index(2, 3, 2, 3, below=35)),
    case(MAX_BACKWARD, T(2, 4, 4), T(2, 4, 4), [3], [1], [1], [1], False, Index(2, 4, 4, low=-1, below=3)),
    case(MAX_BACKWARD, T(0, 1, 1, 1), T(0, 1, 2, 2), *HALVING, [1], False, Index(0, 1, 1, 1, below=4)),
    rejects(MAX_BACKWARD, T(1, 2, 2), T(1, 2, 2), *HALVING, [1], False, Index(1, 1, 1, below=4), blame="grad_output"),
    rejects(MAX_BACKWARD, T(1, 1, 1), T(1, 2, 2), *HALVING, [1], False, Index(1, 1, 2, below=4), blame="indices"),
    case(AVG_BACKWARD, T(2, 3, 2, 3), T(2, 3, 5, 7), *HALVING, False, True, None),
    case(AVG_BACKWARD, T(2, 4, 4), T(2, 6, 6), [3], [2], [1], True, False, None),
    case(AVG_BACKWARD, T(1, 19, 3, 21), T(1, 19, 3, 21), [3], [1], [1], False, True, 5),
    rejects(AVG_BACKWARD, T(1, 2, 3), T(1, 4, 4), *HALVING, False, True, None, blame="grad_output"),
    *(case(ADAPTIVE_BACKWARD, T(2, 3, *size), T(2, 3, 7, 6)) for size in ((3, 4), (1, 1), (9, 3))),
    case(ADAPTIVE_BACKWARD, T(2, 2, 2), T(2, 4, 6), only="float32"),
    rejects(ADAPTIVE_BACKWARD, T(1, 2, 0, 2), T(1, 2, 4, 4), blame="grad_output"),
    case(COL2IM, T(2, 12, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1]),
    case(COL2IM, T(12, 12), [5, 8], [3, 2], [2, 3], [2, 1], [2, 2]),
    case(COL2IM, T(1, 4, 1), [1, 1], [2, 2], [2, 2], [1, 1], [1, 1], only="float32"),  # every place is padding
    case(COL2IM, T(0, 4, 1), [2, 2], [2, 2], [1, 1], [0, 0], [1, 1], only="float32"),
    *(
        rejects(COL2IM, T(*shape), [3, 3], [2, 2], [1, 1], [0, 0], [1, 1], blame="self")
        for shape in ((4,), (6, 4), (4, 5))
    ),
    rejects(COL2IM, T(4, 4), [3, 3], [2, 2], [1, 1], [0, 0], [1, 0], blame="stride"),
    rejects(COL2IM, T(4, 1), [1, 1], [2, 2], [1, 1], [0, 0], [1, 1], blame="kernel_size"),
]
