"""Finding and running the compilers and emulators."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..errors import Error


class MissingToolError(Error):
    def __init__(self, tool: str, packages: str) -> None:
        super().__init__(f"{tool} is not installed. On Debian and Ubuntu: apt install {packages}")


class ToolError(Error):
    """A compiler or a linker has failed. `log` is all that it printed."""

    def __init__(self, log: str) -> None:
        telling = [line for line in log.splitlines() if "error" in line or "undefined" in line or "overflow" in line]
        super().__init__(f"the build failed: {(telling or log.splitlines() or ['it printed nothing'])[0]}")
        self.log = log


def find_tool(names: Sequence[str], packages: str) -> str:
    """The first of these programs that is on the PATH."""
    for name in names:
        if shutil.which(name):
            return name
    raise MissingToolError(names[0], packages)


def run_tool(command: Sequence[str], directory: Path) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ToolError(done.stderr)
    return done.stdout
