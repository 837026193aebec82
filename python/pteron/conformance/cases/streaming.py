"""Windows over a stream."""

from ..case import T, case, rejects

SHIFT_IN = "pteron::shift_in_"

CASES = [
    *(case(SHIFT_IN, T(2, 5, 3), T(2, count, 3), 1, at_start) for count in (0, 1, 2, 5) for at_start in (False, True)),
    *(case(SHIFT_IN, T(7, 40), T(2, 40), 0, at_start) for at_start in (False, True)),
    case(SHIFT_IN, T(1, 6, 1, 4), T(1, 6, 1, 1), -1),
    case(SHIFT_IN, T(9), T(4), 0),
    rejects(SHIFT_IN, T(2, 3), T(2, 4), 1, blame="src"),
    rejects(SHIFT_IN, T(2, 3), T(1, 1), 1, blame="src"),
    rejects(SHIFT_IN, T(2, 3), T(2, 1), 2, blame="dim"),
]
