"""Finding and running the compilers and emulators."""

import glob
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..errors import Error

# Where installers put tools without adding them to the PATH.
INSTALL_FOLDERS = {
    "win32": (
        "%ProgramFiles%/Arm/GNU Toolchain*/bin",
        "%ProgramFiles(x86)%/Arm/GNU Toolchain*/bin",
        "%ProgramFiles(x86)%/Arm GNU Toolchain arm-none-eabi/*/bin",
        "%ProgramFiles(x86)%/GNU Arm Embedded Toolchain/*/bin",
        "%SystemDrive%/ST/STM32CubeCLT*/GNU-tools-for-STM32/bin",
        "%ProgramFiles%/LLVM/bin",
        "%ProgramFiles%/qemu",
    ),
    "darwin": (
        "/Applications/ArmGNUToolchain/*/arm-none-eabi/bin",
        "/opt/homebrew/opt/llvm/bin",
        "/usr/local/opt/llvm/bin",
        "/opt/homebrew/bin",
        "/opt/local/bin",
    ),
}

# What installs the same tool as a Debian package does.
_INSTALL_COMMANDS = {
    "win32": {
        "gcc-arm-none-eabi": "winget install Arm.GnuArmEmbeddedToolchain",
        "clang-19": "winget install LLVM.LLVM",
        "qemu-system-arm": "winget install SoftwareFreedomConservancy.QEMU",
        "qemu-system-misc": "winget install SoftwareFreedomConservancy.QEMU",
    },
    "darwin": {
        "gcc-arm-none-eabi": "brew install --cask gcc-arm-embedded",
        "clang-19": "brew install llvm",
        "qemu-system-arm": "brew install qemu",
        "qemu-system-misc": "brew install qemu",
    },
}


class MissingToolError(Error):
    """`packages` are Debian's, and `otherwise` is a way to do without the tool."""

    def __init__(self, tool: str, packages: str, otherwise: str = "") -> None:
        command = _INSTALL_COMMANDS.get(sys.platform, {}).get(packages.split()[0])
        advice = f"To get it: {command}" if command else f"On Debian and Ubuntu: apt install {packages}"
        super().__init__(f"{tool} is not installed. {advice}" + (f" (or {otherwise})" if otherwise else ""))


class ToolError(Error):
    """A compiler or a linker has failed. `log` is all that it printed."""

    def __init__(self, log: str) -> None:
        telling = [line for line in log.splitlines() if "error" in line or "undefined" in line or "overflow" in line]
        super().__init__(f"the build failed: {(telling or log.splitlines() or ['it printed nothing'])[0]}")
        self.log = log


def _version(folder: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder)]


def locate(name: str) -> str | None:
    """How to start a program: by its name if it is on the PATH, or else by the path of its newest installation."""
    if shutil.which(name):
        return name
    for pattern in INSTALL_FOLDERS.get(sys.platform, ()):
        for folder in sorted(glob.glob(os.path.expandvars(pattern)), key=_version, reverse=True):
            if path := shutil.which(name, path=folder):
                return Path(path).as_posix()
    return None


def find_tool(names: Sequence[str], packages: str, otherwise: str = "") -> str:
    """The first of these programs that is installed."""
    for name in names:
        if program := locate(name):
            return program
    raise MissingToolError(names[0], packages, otherwise)


def run_tool(command: Sequence[str], directory: Path) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ToolError(done.stderr)
    return done.stdout
