import json

import pytest

from pteron.cli import main


@pytest.fixture
def cli(capsys):
    """Runs a command, which must exit with `status`. Returns its JSON, its text, or on failure its one line."""

    def run(*args, status=0):
        assert main(list(map(str, args))) == status
        out, error = capsys.readouterr()
        if error and status:
            assert error.startswith("pteron: ")
            assert error.count("\n") == 1
            return error
        return json.loads(out) if "--json" in args else out

    return run
