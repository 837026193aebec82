"""From one file to another: `pteron.optimize`."""

from typing import Any

from .. import formats
from ..errors import reporting_lack_of_memory
from ..files import Source
from ..formats.training_layout import record_origin
from . import importing
from .options import Options
from .pipeline import optimize as optimize_model


@reporting_lack_of_memory
def optimize(source: Source, data: formats.DataSources = None, **options: Any) -> bytes:
    """The bytes of a faster and smaller .pte. The options are those of `pteron optimize`, such as `target="helium"`.

    Given `data`, the program's .ptd or a list of them, the result holds those weights itself. Otherwise they
    stay external.
    """
    chosen = Options(**options)
    program = formats.open_program(source)
    model = importing.read(program, formats.open_data(data))
    record_origin(model, program)
    model.embed_external_data()
    return formats.write(optimize_model(model, chosen))
