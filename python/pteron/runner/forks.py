"""What becomes of a program in a forked child, which has only the thread that forked.

A call that another thread was making stays half done there, and nothing would ever release its lock.
"""

import os
import sys
import weakref
from typing import Protocol

from ..errors import Error


class Forkable(Protocol):
    def _after_fork(self) -> None: ...


class TornState:
    """It takes the place of the lock of a program whose state such a call may have half written."""

    def __enter__(self) -> None:
        raise Error(
            "this process was forked while another thread was calling the program, so its state may be half written: "
            "call reset() and make any Trainer anew, or fork between calls"
        )

    def __exit__(self, *_: object) -> None:
        """It is never entered."""


programs: "weakref.WeakSet[Forkable]" = weakref.WeakSet()


def _tell_programs() -> None:
    for program in list(programs):
        program._after_fork()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_tell_programs)
