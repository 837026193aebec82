"""Take each method through the stages, and plan its memory."""

import contextlib
import copy
import gc
import math
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from ..errors import Error, UnsupportedError
from ..formats.int8_ends import notes, scale_notes
from ..formats.training_layout import prediction_name, recorded_budget
from ..ir.graph import Method, Model, Operand, Tensor, Value, is_tiled
from ..ir.printer import method_text
from ..ir.rewriter import Rewriter
from ..ir.verifier import InvalidGraphError, verify
from . import differentiate
from .canonicalize import dead_code
from .memory import ram_bytes
from .options import Options
from .pack.shared_weights import share_weights
from .plan import ALIGNMENT, CACHE_LINE, place_shared_state, plan_method, schedule
from .plan.recompute import recomputed
from .quantize import is_quantized
from .stages import COPYING, EXACT, LENGTHENING, STAGES, Pass, Stage, for_bands, for_training, pass_name
from .tile.budget import FREE, FRUGAL, RamError, fitted, refusal, with_savings

_DEFAULTS = Options()


class GivenUp(NamedTuple):
    method: str
    passes: list[str]
    reason: str


@dataclass
class Report:
    """What the compiler did, for a caller who wants to know."""

    given_up: list[GivenUp] = field(default_factory=list)
    graphs: dict[str, dict[str, str]] | None = None  # if not None, it gets each method's text after each stage

    def record(self, stage: str, method: Method) -> None:
        if self.graphs is not None:
            self.graphs.setdefault(stage, {})[method.name] = method_text(method)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """A large graph is a million objects with hardly a cycle, and searching them would take a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def optimize(
    model: Model, options: Options = _DEFAULTS, *, within_plan: bool = True, report: Report | None = None
) -> Model:
    """A planned model with the same meaning. It shares data with `model`, which is not changed.

    With `within_plan`, a method gives up passes rather than need more memory than it came with.
    """
    methods = {each.name: each for each in _copies(model.methods.values())}
    model, options = replace(model, methods=methods, optimized=True, final=False), replace(options)
    if options.ram is None and not options.processor.has_caches:
        options = replace(options, ram=recorded_budget(model))
    differentiate.convert(model, options)
    place_shared_state(list(model.methods.values()))
    originals, report, ends = dict(model.methods), report or Report(), []
    has_several = sum(bool(method.nodes) for method in originals.values()) > 1
    if has_several:
        options.weights.find_common(originals.values())
    for name, original in originals.items():
        model.methods[name] = _compile(original, _stages_for(model, original), options, within_plan, report)
        if has_several:
            options.weights.merge_equal(model.methods[name])
        ends += notes(original, model.methods[name])
    if options.int8_io and not ends and not scale_notes(model):
        raise Error("no input is quantized and no output dequantized, so there are no int8 ends: see `pteron quantize`")
    model.methods |= {note.name: note for note in ends}
    for name, original in originals.items():
        if original.nodes:
            model.methods[name] = _fit(model, original, options, report)
    if not options.exact:
        share_weights([method for name, method in model.methods.items() if name in differentiate.method_names(model)])
    for name in originals:
        report.record("plan", model.methods[name])
    return model


def run_passes(method: Method, passes: Iterable[Pass], options: Options) -> None:
    """Edit the method. What a pass leaves unused is dropped before the next one runs.

    With PTERON_VERIFY in the environment, as in the tests, the graph is verified after each.
    """
    graph = Rewriter(method)
    for run in passes:
        run(graph, options)
        if graph.is_edited:
            dead_code.run(graph, options)
            method.nodes = graph.nodes()
            graph = Rewriter(method)
        if os.environ.get("PTERON_VERIFY"):
            _verify_after(run, method)


def _verify_after(run: Pass, method: Method) -> None:
    try:
        verify(method)
    except InvalidGraphError as error:
        raise AssertionError(f"{pass_name(run)} broke the graph: {error}") from None


def private_copy(method: Method) -> Method:
    """One that passes may edit. It has only data and shared state in common with the original."""
    return _copies([method], keep_shared=True)[0]


def _compile(original: Method, stages: list[Stage], options: Options, within_plan: bool, report: Report) -> Method:
    """No pass can be trusted with a method that is not valid. If it is damaged, a kernel refuses it when it runs."""
    report.record("import", original)
    if not original.nodes:
        return plan_method(original, in_place=True)
    if is_tiled(original):
        report.given_up.append(GivenUp(original.name, ["all"], "it already runs in bands"))
        return original
    is_planned = any(tensor.place and not tensor.shared for tensor in original.tensors())
    budget = sum(original.memory.values()) if within_plan and is_planned and options.keeps_meaning else math.inf
    try:
        verify(original)
        method = _within_budget(original, stages, options, budget, report)
    except InvalidGraphError as problem:
        if not options.keeps_meaning:
            raise UnsupportedError(f"{problem}, so it cannot be converted") from None
        report.given_up.append(GivenUp(original.name, ["all"], str(problem)))
        method = original if is_planned or original.memory else plan_method(original)
    return method


def _within_budget(original: Method, stages: list[Stage], options: Options, budget: float, report: Report) -> Method:
    """Give up more and more passes, until the plan fits."""
    method = _run_stages(original, stages, (), options, report)
    if (needed := _plan(method, options, budget)) <= budget:
        return method
    reason = f"with every pass its plan takes {needed:,} bytes, and it came with {budget:,}"
    for dropped in LENGTHENING, COPYING, LENGTHENING + COPYING:
        method = _run_stages(original, stages, dropped, options, report)
        if _plan(method, options, budget) <= budget:
            report.given_up.append(GivenUp(original.name, list(map(pass_name, dropped)), reason))
            return method
    report.given_up.append(GivenUp(original.name, ["all"], reason))
    return original


def _fit(model: Model, original: Method, options: Options, report: Report) -> Method:
    """The compiled method, or a form of it that takes less RAM."""
    compiled, stages = model.methods[original.name], _stages_for(model, original)
    trains = original.name in differentiate.method_names(model)
    if options.ram is None:
        is_wanted = not (options.processor.has_caches or trains or compiled is original)
        bargain = FRUGAL if model.is_frugal else FREE
        return with_savings(_in_best_order(compiled, options), options, bargain) if is_wanted else compiled
    measure = partial(_ram_with_twin if trains else ram_bytes, model)
    if measure(compiled) <= options.ram:
        return compiled
    if is_tiled(original):
        raise refusal(compiled, options.ram, measure, "It already runs in bands: the original program may fit in less.")
    try:
        verify(original)
        method = _run_stages(original, list(map(for_bands, stages)), (), options, report)
    except InvalidGraphError as problem:
        raise refusal(compiled, options.ram, measure, f"It cannot be rewritten: {problem}.") from None
    run_passes(method, [schedule.run], options)
    try:
        return fitted(method, options, measure, compiled)
    except RamError as error:
        if not trains:
            raise
        nearest = plan_method(error.nearest or compiled, in_place=True)  # later schedules have moved its tensors
    return recomputed(nearest, options.ram, measure)


def _ram_with_twin(model: Model, method: Method) -> int:
    """A training method and its forward-only twin take turns in one memory, so the larger plan counts for both.

    The training method is fitted first, and so without its twin.
    """
    others = {name: each for name, each in model.methods.items() if name != prediction_name(method.name)}
    model = replace(model, methods=others | {method.name: method})
    trained = [each for name, each in others.items() if prediction_name(name) == method.name]
    return max(ram_bytes(model, each) for each in (method, *trained))


def _in_best_order(compiled: Method, options: Options) -> Method:
    """Its calls keep their order unless another gives a smaller plan."""
    method = private_copy(compiled)
    run_passes(method, [schedule.run], options)
    return min(compiled, plan_method(method, in_place=True), key=lambda each: sum(each.memory.values()))


def _stages_for(model: Model, method: Method) -> list[Stage]:
    trains = method.name in differentiate.method_names(model)
    kinds = {"", "training" if trains else "", "quantized" if is_quantized(method) else ""}
    return [for_training(stage) if trains else stage for stage in STAGES if stage.only_for in kinds]


def _run_stages(
    original: Method, stages: list[Stage], dropped: Collection[Pass], options: Options, report: Report
) -> Method:
    method = private_copy(original)
    for stage in stages:
        passes = [run for run in stage.passes if run not in dropped and (run in EXACT or not options.exact)]
        run_passes(method, passes, options)
        report.record(stage.name, method)
    return method


def _plan(method: Method, options: Options, budget: float) -> int:
    """The bytes that it takes. Where there are caches, large tensors start on cache lines if the budget allows."""
    for alignment in (CACHE_LINE, ALIGNMENT) if options.processor.has_caches else (ALIGNMENT,):
        size = sum(plan_method(method, in_place=True, large_alignment=alignment).memory.values())
        if size <= budget:
            break
    return size


def _copies(methods: Iterable[Method], keep_shared: bool = False) -> list[Method]:
    copies: dict[Value, Value] = {}

    def change(value: Value) -> Operand:
        if value not in copies:
            copies[value] = value if keep_shared and isinstance(value, Tensor) and value.shared else copy.copy(value)
        return copies[value]

    return [method.map_values(change) for method in methods]
