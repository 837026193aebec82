"""Cases for table look-ups."""

import numpy as np

from ..case import Index, T, case, rejects

_LOOK_UP, _BACKWARD = "aten::embedding.out", "aten::embedding_dense_backward.out"
_BAG = "aten::_embedding_bag_forward_only.out"
_OFFSETS = np.array([0, 3, 3, 7])

CASES = [
    *(case(_LOOK_UP, T(5, 9), Index(*shape, below=5)) for shape in [(), (0,), (4,), (2, 3)]),
    case(_LOOK_UP, T(5, 2), Index(300, 2, below=5, dtype=np.int32), padding_idx=1),
    *(rejects(_LOOK_UP, T(5, 2), np.array(bad), blame="indices") for bad in ([5], [-1], [1.0])),
    rejects(_LOOK_UP, T(5), Index(2, below=5), blame="weight"),
    *(case(_BACKWARD, T(*shape, 9), Index(*shape, below=4), 5, -1, False) for shape in [(), (0,), (2, 3)]),
    *(case(_BACKWARD, T(8, 3), Index(8, below=4, dtype=np.int32), 4, 1, scale) for scale in (False, True)),
    rejects(_BACKWARD, T(3, 2), Index(2, below=4), 4, -1, False, blame="grad_output"),
    rejects(_BACKWARD, T(2, 2), Index(2, below=4), -1, -1, False, blame="num_weights"),
    *(
        case(_BAG, T(5, 3), Index(9, below=5), _OFFSETS, mode=mode, padding_idx=padding)
        for mode in range(3)
        for padding in (-1, 2)
    ),
    *(case(_BAG, T(5, 3), Index(7, below=5), _OFFSETS, mode=mode, include_last_offset=True) for mode in range(3)),
    case(_BAG, T(5, 3), Index(9, below=5), _OFFSETS, per_sample_weights=T(9)),
    case(_BAG, T(3, 530), Index(4, below=3, dtype=np.int32), np.array([0, 1], np.int32), mode=2),
    case(_BAG, T(5, 3), Index(0, below=5), np.array([0, 0]), mode=1),
    *(rejects(_BAG, T(5, 3), Index(4, below=5), np.array(bad), blame="offsets") for bad in ([1], [0, 5], [[0]])),
    rejects(_BAG, T(5, 3), np.array([5]), np.array([0]), blame="indices"),
    rejects(_BAG, T(5, 3), Index(9, below=5), _OFFSETS, mode=1, per_sample_weights=T(9), blame="per_sample_weights"),
]
