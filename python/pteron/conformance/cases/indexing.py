"""Cases for reading and writing elements by index or mask."""

import numpy as np

from ..case import Index, Mask, T, Values, case, rejects

_BYTE_MASK = np.array([[0, 2, 0], [255, 0, 1]], np.uint8)
_TWO_OF_FOUR = np.array([False, True, False, True])
_ONE_OF_FOUR = np.array([False, False, True, False])

# The shape of the table, its indices, and the shape of what they select.
_SUBSCRIPTS = [
    ((5,), [Index(7, low=-5, below=5)], (7,)),
    ((5, 9), [Index(2, 3, low=-5, below=5, dtype=np.int32)], (2, 3, 9)),
    ((3, 4), [Index(below=3)], (4,)),
    ((3, 4), [Index(below=3), Index(below=4)], ()),
    ((9, 4), [None, Index(3, below=4)], (9, 3)),
    ((2, 4, 3), [None, Index(2, 1, below=4), Index(5, low=-3, below=3, dtype=np.int32)], (2, 2, 5)),
    ((2, 3, 4, 5), [None, Index(6, below=3), None, Index(2, 1, below=5)], (2, 6, 2, 4)),
    ((3, 2, 4), [Index(below=3), None, Index(5, below=4)], (5, 2)),
    ((3, 2), [Index(4, 1, below=3), None], (4, 1, 2)),
    ((2, 3, 4), [_BYTE_MASK], (3, 4)),
    ((4, 2, 3), [None, _BYTE_MASK], (4, 3)),
    ((4, 3), [_TWO_OF_FOUR, Index(3, 1, below=3)], (3, 2)),
    ((4, 3), [_ONE_OF_FOUR, Index(2, 5, below=3)], (2, 5)),
    ((4, 3, 4), [_TWO_OF_FOUR, None, _ONE_OF_FOUR], (2, 3)),
    ((3, 2), [np.array(True), Index(2, below=3)], (2, 2)),
    ((2, 3), [np.zeros(2, bool)], (0, 3)),
    ((0, 3), [Index(0, below=1)], (0, 3)),
    ((3, 0), [Index(2, below=3)], (2, 0)),
    ((700,), [Index(600, low=-700, below=700)], (600,)),
    ((30, 40), [np.arange(1200).reshape(30, 40) % 2 == 0], (600,)),
]

_BAD_SUBSCRIPTS = [
    [np.array([0, 3])],
    [None, np.array([-5])],
    [np.array([2**32])],
    [Index(2, below=3), Index(3, below=3)],
    [Index(2, below=3, dtype=np.int16)],
    [Index(2, below=3)] * 3,
    [Mask(4)],
    [Index(3, below=3), _TWO_OF_FOUR],
    [],
]

# The shape of self, the dimension, the index, and the shape of the source.
_SCATTERS = [
    ((4, 5), 0, Index(6, 5, below=4), (6, 5)),
    ((4, 5), -1, Index(3, 7, below=5, dtype=np.int32), (5, 8)),
    ((2, 3, 4), 1, Index(2, 2, 3, below=3), (2, 3, 4)),
    ((), 0, Index(below=1), ()),
    ((3,), 0, Index(below=3), (2,)),
    ((2, 3), 1, Index(0, below=1), (2, 2)),
    ((900,), 0, Index(600, below=900), (600,)),
]

_BAD_SCATTERS = [
    (2, Index(2, 2, below=2), "dim"),
    (0, np.array([[3]]), "index"),
    (1, np.array([[-1]]), "index"),
    (0, Index(2, below=2), "index"),
    (0, Index(2, 5, below=2), "index"),
    (0, Index(2, 2, below=2, dtype=np.uint8), "index"),
]

_PUTS = ("aten::index_put.out", "aten::index_put_")
_SCATTER, _VALUE = "aten::scatter.src_out", "aten::scatter.value_out"
_LEGACY, _LEGACY_VALUE = "aten::scatter.reduce_out", "aten::scatter.value_reduce_out"
_ADD, _REDUCE, _SLICES = "aten::scatter_add.out", "aten::scatter_reduce.two_out", "aten::index_reduce.out"
_REPEAT = "aten::repeat_interleave.Tensor_out"

CASES = [
    rejects("aten::scatter.src_out", T(3), 0, Index(below=3), T(0), blame="src"),
    *(case("aten::index.Tensor_out", T(*table), indices) for table, indices, _ in _SUBSCRIPTS),
    *(case("aten::index.Tensor_out", T(3, 4, 2), [Mask(*shape)]) for shape in [(3,), (3, 4), (3, 4, 2)]),
    case("aten::index.Tensor_out", Values([1, 2, 3]), [np.array([-1, 0, -3])]),
    *(rejects("aten::index.Tensor_out", T(3, 4), indices, blame="indices") for indices in _BAD_SUBSCRIPTS),
    rejects("aten::index.Tensor_out", T(0, 0), [np.array([0])], blame="indices"),
    *(
        case(op, T(*table), indices, T(*selected), accumulate)
        for table, indices, selected in _SUBSCRIPTS
        for op, accumulate in zip(_PUTS, (False, True), strict=True)
    ),
    *(case(op, T(3, 4), [Mask(3, 4)], T(), accumulate) for op in _PUTS for accumulate in (False, True)),
    *(case(op, T(3, 9), [Index(2, 4, below=3)], T(4, 1), accumulate) for op in _PUTS for accumulate in (False, True)),
    case(_PUTS[0], T(3, 4), [None, Mask(4)], np.array([[[7]]])),
    *(rejects(op, T(3, 4), indices, T(), blame="indices") for op in _PUTS for indices in _BAD_SUBSCRIPTS),
    *(rejects(op, T(3), [Index(2, below=3)], values, blame="values") for op in _PUTS for values in (T(3), T(1, 2))),
    rejects(_PUTS[0], T(3), [Index(2, below=3)], T(2, dtype=np.int64), blame="values"),
    *(case("aten::index_select.out", T(3, 4, 9), dim, Index(5, below=3)) for dim in (0, 1, -1)),
    case("aten::index_select.out", T(3, 2), 0, Index(below=3, dtype=np.int32)),
    case("aten::index_select.out", T(), -1, Index(1, below=1)),
    case("aten::index_select.out", T(3, 2), 1, Index(0, below=1)),
    *(rejects("aten::index_select.out", T(3, 0), 0, np.array(bad), blame="index") for bad in ([3], [-1], [[0]])),
    rejects("aten::index_select.out", T(), 0, Index(2, below=1), blame="index"),
    rejects("aten::index_select.out", T(3), 1, Index(2, below=1), blame="dim"),
    *(case("aten::put.out", T(3, 4), Index(2, 3, low=-12, below=12), T(3, 2), add) for add in (False, True)),
    case("aten::put.out", T(), Index(1, below=1), T()),
    case("aten::put.out", T(0), Index(0, below=1), T(0)),
    case("aten::put.out", T(30, 30), Index(600, below=900), T(600), True),
    rejects("aten::put.out", T(2, 2), np.array([-5]), T(1), blame="index"),
    rejects("aten::put.out", T(2, 2), Index(2, below=4), T(3), blame="source"),
    *(case("aten::gather.out", T(*shape), dim, index) for shape, dim, index, _ in _SCATTERS),
    *(rejects("aten::gather.out", T(3, 4), dim, index, blame=blame) for dim, index, blame in _BAD_SCATTERS),
    *(case(op, T(*shape), dim, index, T(*src)) for op in (_SCATTER, _ADD) for shape, dim, index, src in _SCATTERS),
    *(rejects(op, T(3, 4), *args, T(5, 5), blame=blame) for op in (_SCATTER, _ADD) for *args, blame in _BAD_SCATTERS),
    *(rejects(_SCATTER, T(3), 0, Index(2, below=3), src, blame="src") for src in (T(1), T(2, 1), Mask(2))),
    case(_ADD, Values([0]), 0, Index(600, below=1), Values([1] * 600), only="floating"),
    *(case(_VALUE, T(*shape), dim, index, 2.5) for shape, dim, index, _ in _SCATTERS),
    rejects(_VALUE, T(3), 0, Index(2, below=3), 300, only="uint8", blame="value"),
    *(case(_LEGACY, T(4, 5), 0, Index(6, 4, below=4), T(6, 5), reduce=how) for how in ("add", "multiply")),
    *(case(_LEGACY_VALUE, T(4, 5), -1, Index(4, 3, below=5), 3, reduce=how) for how in ("add", "multiply")),
    rejects(_LEGACY, T(3), 0, Index(2, below=3), T(2), reduce="sum", blame="reduce"),
    rejects(_LEGACY_VALUE, T(3), 0, Index(2, below=3), 1, reduce="prod", blame="reduce"),
    *(
        case(_REDUCE, T(*shape), dim, index, T(*src), how, include_self=include_self, only=only)
        for how, only in [("sum", ""), ("prod", ""), ("mean", "integer,floating"), ("amax", ""), ("amin", "")]
        for include_self, (shape, dim, index, src) in zip((True, False, False, True), _SCATTERS, strict=False)
    ),
    rejects(_REDUCE, T(3), 0, Index(2, below=3), T(2), "add", blame="reduce"),
    rejects(_REDUCE, T(3), 0, Index(2, below=3), T(2), "mean", only="bool", blame="self"),
    *(
        case(_SLICES, T(*shape), dim, index, T(*source), how, include_self=include_self)
        for how in ("prod", "mean", "amax", "amin")
        for shape, dim, index, source, include_self in [
            ((3, 9), 0, Index(4, below=3), (4, 9), False),
            ((2, 4, 3), -2, Index(5, below=4, dtype=np.int32), (2, 5, 3), True),
            ((), 0, Index(1, below=1), (), True),
        ]
    ),
    rejects(_SLICES, T(3), 0, Index(2, below=3), T(2), "sum", blame="reduce"),
    rejects(_SLICES, T(3), 0, np.array([-1]), T(1), "prod", blame="index"),
    rejects(_SLICES, T(3, 2), 0, Index(2, below=3), T(2, 1), "prod", blame="source"),
    *(
        item
        for shape, mask in [((3, 4), (3, 4)), ((3, 4), (4,)), ((3, 1), (2, 1, 4)), ((), ()), ((0, 2), (2,))]
        for item in (
            case("aten::masked_select.out", T(*shape), Mask(*mask)),
            case("aten::masked_scatter.out", T(*shape), Mask(*mask), T(6, 4)),
        )
    ),
    case("aten::masked_select.out", T(40, 40), Mask(40, 40)),
    case("aten::masked_scatter.out", T(40, 40), Mask(40, 40), T(1600)),
    *(rejects("aten::masked_select.out", T(3), mask, blame="mask") for mask in (Mask(2), T(3, dtype=np.uint8))),
    rejects("aten::masked_scatter.out", T(4), _TWO_OF_FOUR, T(1), blame="source"),
    *(case("aten::nonzero.out", T(*shape)) for shape in [(), (0, 2), (7,), (2, 3, 4), (30, 25)]),
    case("aten::nonzero.out", Values([[0, 1, 0], [0, 0, 0], [2, 0, 3]])),
    case("aten::nonzero.out", Values([-0.0, np.nan, 0.0]), only="floating"),
    *(case("aten::nonzero_static.out", Values([[0, 1], [2, 0]]), size=size, fill_value=-7) for size in (0, 1, 2, 5)),
    *(case("aten::nonzero_static.out", T(*shape), size=3) for shape in [(), (0, 2), (2, 3, 2)]),
    rejects("aten::nonzero_static.out", T(3), size=-1, blame="size"),
    *(case(_REPEAT, T(count, low=0, high=3)) for count in (0, 1, 9)),
    case(_REPEAT, Values([2, 0, 3]), output_size=5),
    rejects(_REPEAT, Values([2, 0, 3]), output_size=4, only="int64", blame="output_size"),
    *(rejects(_REPEAT, Values(bad), only="int64", blame="repeats") for bad in ([1, -1], [[1]], [2**30] * 2)),
]
