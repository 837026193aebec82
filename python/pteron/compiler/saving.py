"""From one file to another: `pteron.optimize`."""

from typing import Any

from .. import formats
from ..errors import reporting_lack_of_memory
from ..files import Source
from ..formats.tables import Buffer
from ..formats.training_layout import layouts, record_origin
from ..ir.graph import Model
from . import importing, pipeline
from .options import Options
from .pipeline import Report, collector_paused


@reporting_lack_of_memory
def optimize(source: Source, data: formats.DataSources = None, **options: Any) -> bytes:
    """The bytes of a faster and smaller .pte. The options are those of `pteron optimize`, such as `target="helium"`.

    Given `data`, the program's .ptd or a list of them, the result holds those weights itself. Otherwise they
    stay external.
    """
    return optimized(formats.open_program(source), formats.open_data(data), Options(**options))


@collector_paused()
def optimized(program: Buffer, data: Buffer | None, options: Options, report: Report | None = None) -> bytes:
    model, report = importing.read(program, data), report or Report()
    record_origin(model, program)
    model.embed_external_data()
    model = pipeline.optimize(model, options, report=report)
    model.final = not report.given_up and _suits_a_host(model, options)
    return formats.write(model)


def _suits_a_host(model: Model, options: Options) -> bool:
    """Whether `pteron.load` has nothing to add: no pass, no weights from a .ptd to pack, and no prediction."""
    has_every_pass = options.processor.has_caches and not options.exact and options.ram is None
    is_external = (tensor.external for method in model.methods.values() for tensor in method.tensors())
    return has_every_pass and not layouts(model) and not any(is_external)
