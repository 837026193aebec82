"""Booting an image in QEMU, and reading what boards/report.c prints."""

import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error
from ..ir.graph import Method, Operand
from ..native import lib
from .boards import Board
from .tools import find_tool, locate

QUIET = "-display none -serial none -monitor none -nic none"
_FLAGS = f"{QUIET} -chardev stdio,id=console -semihosting-config enable=on,target=native,chardev=console"
_SCALARS = {lib.PT_BOOLEAN: np.bool_, lib.PT_INT: np.int64, lib.PT_FLOAT: np.float64}


@dataclass
class CallResult:
    instructions: int
    steps: Counter[int]  # what each instruction of the program cost, if the image was built to profile
    outputs: list[Any] = field(default_factory=list)


def emulator_of(board: Board) -> str:
    """It need not be installed yet."""
    return locate(board.family.emulator) or board.family.emulator


def boot_command(board: Board) -> list[str]:
    flags = f"-M {board.name} {_FLAGS} {board.family.emulator_flags} -kernel firmware.elf"
    return [emulator_of(board), *flags.split()]


def require_emulator(board: Board) -> None:
    find_tool([board.family.emulator], board.family.emulator_package)


def boot(command: list[str], directory: Path, seconds: float) -> tuple[int, str]:
    """The image's exit code, and what it printed."""
    try:
        done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise Error(f"the firmware has not ended after {seconds:g} seconds") from None
    return done.returncode, (done.stdout + (done.stderr if done.returncode else b"")).decode(errors="replace")


def failure(console: str) -> str:
    lines = (line for line in console.splitlines() if ": warning: " not in line)
    errors = [line.removeprefix("error ") for line in lines if line.startswith(("error ", "qemu"))]
    return ", ".join(errors) or "it gave no reason"


def peak_stack(console: str) -> int:
    return int(console.rpartition("stack ")[2])


def decode_output(declared: Operand, kind: int, shape: tuple[int, ...], content: bytes) -> Any:
    if kind == lib.PT_TENSOR:
        return declared.over(np.frombuffer(content, np.uint8), shape).copy()
    if kind == lib.PT_STRING:
        return content.decode(errors="replace")
    return np.frombuffer(content, _SCALARS[kind])[0].item() if kind in _SCALARS else None


def read_calls(console: str, methods: list[Method]) -> list[CallResult]:
    """The results that the generated main.c prints, given the method of each call."""
    results: list[CallResult] = []
    steps: Counter[int] = Counter()
    latest: dict[str, str] = {}
    for line in console.splitlines():
        key, _, rest = line.partition(" ")
        latest[key] = rest
        if key == "cost":
            steps[int(latest["step"])] += int(latest["cost"])
        elif key == "instructions":
            results.append(CallResult(steps.total() or int(latest[key]), steps))
            steps = Counter()
        elif key == "bytes":
            outputs, shape = results[-1].outputs, tuple(map(int, latest["output"].split()))
            declared = methods[len(results) - 1].outputs[len(outputs)]
            outputs.append(decode_output(declared, int(latest["kind"]), shape, bytes.fromhex(latest[key])))
    return results
