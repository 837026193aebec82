"""A child that is forked while another thread is in `run`."""

import multiprocessing
import os
import threading
import time

import numpy as np
import pytest

import pteron
from support.programs import Builder

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning"),
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
]
X = np.zeros((128, 128), np.float32)


def slow_or_quick(threads, has_state):
    b = Builder()
    x, is_slow = b.input(X), b.input(np.array(True))
    y = b.cond(is_slow, lambda: b.loop(2000, x, lambda y: b.mm(y, y)), lambda: b.mm(b.exp(x), b.exp(x)))
    if has_state:
        b.copy_inplace(b.state(X), y)
    return pteron.load(b.pte(y), threads=threads)


def in_child_forked_during_a_run(program, check):
    thread = threading.Thread(target=program.run, args=(X, np.array(True)))
    thread.start()
    while not program._engine("forward").method.handle.next and thread.is_alive():
        time.sleep(0.001)
    child = multiprocessing.get_context("fork").Process(target=check, args=(program._lock.locked,), daemon=True)
    child.start()
    child.join(30)
    child.kill()
    thread.join()
    assert child.exitcode == 0


def is_right(program):
    return (program.run(X, np.array(False))[0] == len(X)).all()


@pytest.mark.parametrize("threads", [1, 2])
def test_the_child_runs_the_program_from_its_start(threads):
    program = slow_or_quick(threads, has_state=False)

    def check(_):
        assert is_right(program)

    in_child_forked_during_a_run(program, check)
    assert is_right(program)


def test_state_that_may_be_half_written_is_refused_until_a_reset():
    program = slow_or_quick(1, has_state=True)

    def check(was_running):
        if was_running():
            with pytest.raises(pteron.Error, match="half written"):
                is_right(program)
        program.reset()
        assert is_right(program)

    in_child_forked_during_a_run(program, check)
