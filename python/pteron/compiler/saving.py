"""From one file to another: `pteron.optimize`."""

from typing import Any

from .. import formats
from ..files import Source, contents
from ..formats.training_layout import record_origin
from . import importing
from .options import Options
from .pipeline import optimize as optimize_model


def optimize(source: Source, data: Source | None = None, **options: Any) -> bytes:
    """The bytes of a faster and smaller .pte. The options are those of `pteron optimize`, such as `target="helium"`.

    Given `data`, the program's .ptd, the result holds those weights itself. Otherwise they stay external.
    """
    chosen = Options(**options)
    program = contents(source)
    model = importing.read(program, None if data is None else contents(data))
    record_origin(model, program)
    model.embed_external_data()
    return formats.write(optimize_model(model, chosen))
