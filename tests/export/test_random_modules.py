"""No export of a generated module is both accepted and wrong, and no ordinary module is refused."""

import pytest

from support.random_modules import outcome


@pytest.mark.parametrize("seed", range(12))
def test_an_export_is_right_or_has_cause_to_refuse(seed):
    result = outcome(seed)
    assert result == "right" or result.startswith("refused for python_")
