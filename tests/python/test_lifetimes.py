"""Threads, interrupts, and memory that must neither leak nor go early."""

import _thread
import gc
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pteron
from pteron import demo
from support.programs import Builder

LEAK_CHECK = """
import gc, resource, sys, pteron
def peak_after(loads):
    for count in range(loads):
        pteron.load(sys.argv[1], optimize=count % 50 == 0, threads=1 + (count % 100 == 0)).run([1, 2, 3])
    gc.collect()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, len(gc.get_objects())
before, after = peak_after(1000), peak_after(10000)
print(after[0] / before[0], after[1] - before[1])
"""


def test_a_program_does_not_depend_on_its_source(tmp_path):
    image, path = demo.digits()[0][:1], tmp_path / "model.pte"
    source = bytearray(demo.CLASSIFIER.read_bytes())
    path.write_bytes(source)
    programs = [pteron.load(each, optimize=False) for each in (source, path)]
    [expected] = programs[0].run(image)
    source[:] = bytes(len(source))
    path.write_bytes(b"")
    gc.collect()
    for program in programs:
        np.testing.assert_array_equal(program.run(image)[0], expected)


@pytest.mark.parametrize("shared", [False, True])
def test_threads_get_their_own_answers(shared):
    images, first = demo.digits()[0][:60, None], pteron.load(demo.CLASSIFIER)

    def classify(program):
        return [program.run(image)[0] for image in images]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(classify, [first if shared else pteron.load(demo.CLASSIFIER) for _ in range(4)]))
    np.testing.assert_array_equal(results, [classify(first)] * 4)


def test_ctrl_c_stops_a_long_run_and_the_program_stays_usable(request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    b = Builder()
    x, forever = b.input(np.zeros((256, 256), np.float32)), b.input(np.array(True))
    program = pteron.load(b.pte(b.cond(forever, lambda: b.loop(2**15, x, lambda y: b.mm(y, y)), lambda: b.exp(x))))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        program.run(*b.sample_inputs())
    assert (program.run(b.sample_inputs()[0], np.array(False))[0] == 1).all()


@pytest.mark.skipif(sys.platform == "win32", reason="it asks POSIX for the peak memory")
def test_ten_thousand_loads_leak_nothing(tmp_path):
    b, path = Builder(), tmp_path / "model.pte"
    path.write_bytes(b.pte(b.neg(b.input((3,)))))
    growth, objects = subprocess.check_output([sys.executable, "-c", LEAK_CHECK, path], text=True).split()
    assert float(growth) < 1.02
    assert int(objects) < 100
