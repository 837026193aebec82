"""Run trials in a child process, so that a crash or a hang is one named failure and not the end of the run.

That takes Linux. Windows cannot fork, and on macOS a forked child may not use the system's BLAS, as NumPy does.
"""

import faulthandler
import multiprocessing
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from . import sanitizer
from .trial import Mismatch, Trial

Check = Callable[[Trial], None]

CPU_SECONDS = 10
MEMORY_BYTES = 3 << 29


class Failure(NamedTuple):
    trial: str
    problem: str


def _problem(check: Check, trial: Trial) -> str:
    try:
        check(trial)
    except Mismatch as mismatch:
        return str(mismatch)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {error}"
    return ""


def _work(check: Check, trials: Sequence[Trial], position: Any, pipe: Connection) -> None:
    import resource

    if not sanitizer.ACTIVE:  # which reserves terabytes, and has a limit of its own
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    faulthandler.disable()  # the parent reports a crash
    while position.value < len(trials):
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        if problem := _problem(check, trials[position.value]):
            pipe.send(Failure(str(trials[position.value]), problem))
        position.value += 1


def _ending(code: int) -> str:
    if code == -signal.SIGPROF:
        return f"still running after {CPU_SECONDS} s"
    return f"crashed with {signal.Signals(-code).name}" if code < 0 else f"ended the process with status {code}"


def failures(check: Check, trials: Sequence[Trial]) -> list[Failure]:
    if sys.platform != "linux":
        return [Failure(str(trial), problem) for trial in trials if (problem := _problem(check, trial))]
    context = multiprocessing.get_context("fork")
    position, found = context.RawValue("i", 0), []
    while position.value < len(trials):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_work, args=(check, trials, position, sender))
        child.start()
        sender.close()
        try:
            while True:
                found.append(receiver.recv())
        except EOFError:
            child.join()
        if position.value < len(trials):
            found.append(Failure(str(trials[position.value]), _ending(child.exitcode or 0)))
            position.value += 1
    return found
