"""The engine that runs trials under QEMU. One boot serves all of them, over its standard input and output.

Numbers are little-endian uint32, and each part of a request is padded to 16 bytes.

    request   its size; (program size, spare scratch, calls); the program; each input of each call
    input     (kind, dtype, rank, content size); the sizes; the content, row-major
    reply     the status of loading; for each call a status and its outputs; (guard intact, peak stack, 0)
    status    (pt_status, position, whether an operator is at fault); what would follow a failure is left out
    output    (kind, rank, content size); the sizes; the content, in its dim order
"""

import os
import select
import signal
import struct
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..dtypes import CODES
from ..firmware.emulator import decode_output, failure
from ..firmware.image import STACK_BYTES
from ..firmware.trials import TRIAL_BYTES, Processor, build_server
from ..native import lib
from .kernels import Job, Outcomes, Refusal
from .trial import Mismatch

SECONDS = 120
SPARE_BYTES = 20_000

WIDE_STACK_BYTES = 256  # more, for the dtypes that a microcontroller works out in software

_WIDE = ("float64", "complex64", "complex128")
_KINDS = {bool: lib.PT_BOOLEAN, int: lib.PT_INT, float: lib.PT_FLOAT}


def _padded(*parts: bytes) -> bytes:
    return b"".join(part + bytes(-len(part) % 16) for part in parts)


def _words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def _input(value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        header = _words(lib.PT_TENSOR, CODES[value.dtype], value.ndim, value.nbytes)
        return _padded(header, _words(*value.shape), value.tobytes())
    return _padded(_words(_KINDS[type(value)], 0, 0, 8), struct.pack("<d" if type(value) is float else "<q", value))


class Machine:
    """One emulator. Trials run in forked processes, which inherit its pipes, so `revive` is for the parent to call."""

    def __init__(self, processor: Processor, directory: Path) -> None:
        self.processor, self.directory = processor, directory
        self._boot()

    def _boot(self) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(self.processor.command, 0, None, pipe, pipe, pipe, cwd=self.directory)
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self._requests, self._replies, self._console = self.process.stdin, self.process.stdout, self.process.stderr
        self._received, self.alive = bytearray(), True

    def close(self) -> None:
        with self.process:
            self.process.kill()

    def revive(self) -> None:
        self.close()
        self._boot()

    def _stopped(self, problem: str) -> Mismatch:
        self.alive = False
        return Mismatch(f"{problem} [{self.processor.name}]")

    def _read(self, size: int) -> bytes:
        while len(self._received) < size:
            if not select.select([self._replies], [], [], SECONDS)[0]:
                os.kill(self.process.pid, signal.SIGKILL)
                raise self._stopped(f"still running after {SECONDS} s")
            if not (more := self._replies.read(1 << 16)):
                raise self._stopped(failure(self._console.read().decode(errors="replace")))
            self._received += more
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken

    def _read_words(self, count: int = 3) -> tuple[int, ...]:
        return struct.unpack(f"<{count}i", self._read(4 * count))

    def _refusal(self, job: Job, status: int, position: int, in_operator: int) -> Refusal:
        blamed = status == lib.PT_BAD_ARGUMENT and in_operator and position >= 0
        argument = job.trial.operator.arguments[position].name if blamed else ""
        return Refusal(argument, f"status {status} at {argument or position}", status == lib.PT_LIMIT)

    def _outcome(self, job: Job) -> list[Any] | Refusal:
        if (status := self._read_words())[0]:
            return self._refusal(job, *status)
        outputs = []
        for declared in job.method.outputs:
            kind, rank, size = self._read_words()
            outputs.append(decode_output(declared, kind, self._read_words(rank), self._read(size)))
        return outputs

    def run(self, job: Job, inputs: bytes, spare: int) -> Outcomes | None:
        """None if the job does not fit."""
        request = _padded(_words(len(job.program), spare, len(job.calls)), job.program) + inputs
        if len(request) > TRIAL_BYTES * 3 // 4:
            return None
        self._requests.write(_words(len(request)) + request)
        if (status := self._read_words())[0]:
            return None if status[0] == lib.PT_NO_MEMORY else [self._refusal(job, *status)] * len(job.calls)
        outcomes = [self._outcome(job) for _ in job.calls]
        intact, stack, _ = self._read_words()
        if not intact:
            raise Mismatch(f"it wrote past its scratch [{self.processor.name}]")
        is_wide = any(tensor.dtype.name in _WIDE for tensor in job.method.tensors())
        if self.processor.checks_stack and stack > STACK_BYTES + is_wide * WIDE_STACK_BYTES:
            raise Mismatch(f"it took {stack} bytes of stack, which is over the limit [{self.processor.name}]")
        return outcomes


class Machines:
    """An engine that runs each job on several processors, so that the reference's work is done once for all."""

    def __init__(self, processors: Sequence[Processor], directory: Path) -> None:
        for each in processors:
            each.require_tools()
        folders = {each.build: directory / each.name for each in processors}
        for build, folder in folders.items():
            build_server(build, folder)
        self.machines = [Machine(each, folders[each.build]) for each in processors]

    def __call__(self, job: Job) -> Iterator[tuple[str, Outcomes]]:
        inputs = b"".join(_input(value) for call in job.calls for value in call)
        rank = max(len(tensor.shape) for tensor in job.method.tensors())
        for machine in self.machines:
            fits = machine.alive and rank < machine.processor.build.max_rank  # as `pteron firmware` chooses it
            for spare in (0, SPARE_BYTES)[: 1 + job.uses_scratch] if fits else ():
                if outcomes := machine.run(job, inputs, spare):
                    yield machine.processor.name + (f" with {spare} spare bytes" if spare else ""), outcomes

    def revive(self) -> None:
        """Boot afresh after a failure, which may have ended an emulator or left a reply half read."""
        for machine in self.machines:
            machine.revive()

    def close(self) -> None:
        for machine in self.machines:
            machine.close()
