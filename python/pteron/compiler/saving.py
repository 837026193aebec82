"""From one file to another: `pteron.optimize`."""

from typing import Any

from .. import formats
from ..errors import reporting_lack_of_memory
from ..files import Source
from ..formats.tables import Buffer
from ..formats.training_layout import record_origin
from . import importing, pipeline
from .options import Options
from .pipeline import Report


@reporting_lack_of_memory
def optimize(source: Source, data: formats.DataSources = None, **options: Any) -> bytes:
    """The bytes of a faster and smaller .pte. The options are those of `pteron optimize`, such as `target="helium"`.

    Given `data`, the program's .ptd or a list of them, the result holds those weights itself. Otherwise they
    stay external.
    """
    return optimized(formats.open_program(source), formats.open_data(data), Options(**options))


def optimized(program: Buffer, data: Buffer | None, options: Options, report: Report | None = None) -> bytes:
    model = importing.read(program, data)
    record_origin(model, program)
    model.embed_external_data()
    return formats.write(pipeline.optimize(model, options, report=report))
