import json

import pytest

from pteron.cli import main


@pytest.fixture
def firmware(capsys, tmp_path):
    """Run `pteron firmware` into tmp_path/out, on a path or on bytes. Gives its report, or the text of its refusal."""

    def command(model, *options, refused=False):
        if isinstance(model, bytes):
            (tmp_path / "model.pte").write_bytes(model)
            model = tmp_path / "model.pte"
        code = main(["firmware", str(model), "-o", str(tmp_path / "out"), "--json", *map(str, options)])
        printed = capsys.readouterr()
        assert code == refused, printed.err
        return printed.err if refused else json.loads(printed.out) | {"warnings": printed.err}

    return command
