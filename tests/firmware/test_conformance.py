"""Every operator's written cases on every processor. It is one test, since the reference's work is shared."""

import os

from pteron.cli import main
from pteron.firmware.trials import PROCESSORS
from support.toolchains import skipping_without_tools

# The M7 runs the M4's kernels. Outside CI, one processor keeps the suite short.
NAMES = [name for name in PROCESSORS if name != "mps2-an500"] if os.environ.get("CI") == "true" else ["mps2-an386"]


def test_the_kernels_agree_with_the_reference(capsys):
    with skipping_without_tools():
        for name in NAMES:
            PROCESSORS[name].require_tools()
    assert main(["conform", "--draws", "0", "--board", *NAMES]) == 0, capsys.readouterr().out
