"""How the windows of a convolution or a pooling lie, from an operator's options."""

from collections.abc import Sequence
from typing import Any

from ...errors import UnsupportedError
from ...ir.windows import Window
from ..tables import check

_SAME, _VALID = 0, 1
_LARGEST_STEP = 2**14


def windows_for(
    options: Any, sizes: Sequence[int], kernel: Sequence[int], dilation: Sequence[int] = (1, 1)
) -> list[Window]:
    """SAME pads so that there is a window for each stride, and puts an odd pixel at the end."""
    if options.padding not in (_SAME, _VALID):
        raise UnsupportedError(f"it has the padding {options.padding}, which is not known")
    found = []
    for size, window in zip(sizes, map(Window, kernel, (options.stride_y, options.stride_x), dilation), strict=True):
        is_sound = min(window[:3]) > 0 and max(window.stride, window.dilation) <= _LARGEST_STEP
        check(is_sound, "its window's size, stride or dilation is out of range")
        total = max(window.inputs(-(-size // window.stride)) - size, 0) if options.padding == _SAME else 0
        check(total <= 2 * _LARGEST_STEP, "its window is far larger than its input")
        found.append(window._replace(before=total // 2, after=total - total // 2))
    return found
