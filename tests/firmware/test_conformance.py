"""Every operator's written cases on every processor. It is one test, since the reference's work is shared."""

import os

import pytest

from pteron.cli import main
from pteron.firmware.trials import PROCESSORS
from support.toolchains import skipping_without_tools

# Outside CI, one processor keeps the suite short.
EVERY_KIND = ["microbit", "mps2-an386", "mps3-an547", "virt", "aarch64", "cortex-a53"]
NAMES = EVERY_KIND if os.environ.get("CI") == "true" else ["mps2-an386"]


@pytest.mark.long
def test_the_kernels_agree_with_the_reference(capsys):
    with skipping_without_tools():
        for name in NAMES:
            PROCESSORS[name].require_tools()
    assert main(["conform", "--draws", "0", "--board", *NAMES]) == 0, capsys.readouterr().out
