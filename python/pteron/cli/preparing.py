"""From the model and the files that `pteron train` is given, to a trainer and the data in the form that it takes."""

import argparse
import math
from collections import Counter
from dataclasses import dataclass, replace

from .. import formats
from ..compiler import importing
from ..errors import Error
from ..formats.int8_ends import End, Ends, recorded
from ..formats.training_layout import layouts, recorded_budget
from ..ir.graph import Method, Model, Tensor
from ..runner.program import load, refuse_unsupported
from ..training.dataset import Dataset
from ..training.differentiation import differentiate
from ..training.trainer import Trainer
from ..training.validation import Validator
from . import optimizers
from .data.examples import Examples, Folder, Needs, read_examples
from .data.fitting import Fitter, batched_inputs, row_size
from .data.labels import find_classes
from .data.reading import Reading, listed
from .data.tasks import Task, choose_task


@dataclass(frozen=True)
class Setup:
    trainer: Trainer
    validator: Validator | None
    data: Dataset
    validation: Dataset | None  # if it was given
    classes: list[str] | None  # if the labels are names


def prepare(args: argparse.Namespace, reading: Reading) -> Setup:
    source = formats.open_program(args.model)
    refuse_unsupported(formats.summary(source))
    model = importing.read(source, formats.open_data(args.data))
    if "forward" not in model.methods:
        raise Error(f"the program has no method 'forward', but has {', '.join(map(repr, model.methods))}")
    optimizers.choose(args, has_budget=args.ram is not None or recorded_budget(model) is not None)
    examples = None
    if layouts(model):
        if args.loss or args.classes is not None or args.ram is not None:
            raise Error(f"--loss, --classes and --ram are for an inference model, but {args.model} is for training")
        program = load(source, args.data, threads=args.threads, seed=args.seed, train=args.train)
    else:
        needs = _needs_of_inference(model.methods["forward"], args.classes)
        examples = read_examples(args.examples, needs, args.label, reading)
        training = _differentiated(args, source, model, examples, reading)
        program = load(training, threads=args.threads, seed=args.seed)
    trainer = optimizers.trainer_for(args, program)
    validator = _validator(args, trainer, reading)
    class_count = validator.graph.class_count() if validator and validator.graph else None
    declared = batched_inputs(trainer._engine.declared)
    fitter = Fitter(declared, _mappings(declared, recorded(model, "forward")[0], program.quantization()[0]), reading)
    if examples is None:
        needs = _needs_of_training(fitter, class_count)
        examples = read_examples(args.examples, needs, args.label, reading)
    examples = _less_unused_labels(args, examples, fitter)
    classes = _classes(examples, class_count, reading)
    data, validation = fitter.dataset(examples, classes, class_count), None
    if args.validation:
        others = read_examples(args.validation, needs, args.label, reading, like=examples)
        validation = fitter.dataset(_less_unused_labels(args, others, fitter), classes, class_count)
    if reading.scales and not reading.has_scaled:
        raise Error("--mean and --std scale images and tables for a float input, but the data has neither")
    if validator:
        validator.choose_metric(data)
        reading.notes += filter(None, (validator.check_rows(rows) for rows in (data, validation) if rows))
    return Setup(trainer, validator, data, validation, classes)


def _first_output(method: Method) -> Tensor:
    if not method.outputs or not isinstance(method.outputs[0], Tensor):
        raise Error("the model's first output must be a tensor")
    return method.outputs[0]


def _needs_of_inference(method: Method, classes: int | None) -> Needs:
    sizes = list(map(row_size, batched_inputs(method.inputs)))
    width = classes or row_size(_first_output(method))
    return Needs(sizes, {1, width, *([0] if width == sizes[0] else [])})


def _needs_of_training(fitter: Fitter, class_count: int | None) -> Needs:
    *inputs, target = map(row_size, fitter.declared)
    if not inputs:
        return Needs([target], {0})
    is_class_number = fitter.declared[-1].dtype.kind in "iu" and target == 1
    one_hot = [class_count] if is_class_number and class_count else []
    return Needs(inputs, {1, target, *one_hot, *([0] if fitter.reconstructs() else [])})


def _differentiated(
    args: argparse.Namespace, source: bytes | memoryview, model: Model, examples: Examples, reading: Reading
) -> bytes:
    method = model.methods["forward"]
    given = Task(args.loss or "", args.classes)
    task = choose_task(examples.labels, method.inputs[0], _first_output(method), given)
    training = differentiate(
        source, task.loss, args.train, task.classes, args.ram, data=args.data, optimizer=optimizers.optimizer_for(args)
    )
    head = f", and a new head has {task.classes} outputs" if task.classes else ""
    reading.notes.append(f"{args.model}: the loss is {task.loss}{head}")
    return training


def _validator(args: argparse.Namespace, trainer: Trainer, reading: Reading) -> Validator | None:
    batched_inputs(trainer._engine.declared)
    try:
        return Validator(trainer, args.threads)
    except Error as error:
        if args.validation:
            raise Error(f"--validation cannot be used, since {error}") from None
        reading.notes.append(f"no rows are held out, since {error}")
        return None


def _mappings(declared: list[Tensor], of_model: Ends, of_training: Ends) -> dict[int, End]:
    """Differentiating may make a float input an integer one, or the reverse."""
    ends = [*enumerate(of_model), *enumerate(of_training)]
    return {at: end for at, end in ends if end and declared[at].dtype.kind == "i"}


def _less_unused_labels(args: argparse.Namespace, examples: Examples, fitter: Fitter) -> Examples:
    """An autoencoder takes images that are sorted into folders too."""
    is_unused = args.loss == "reconstruction" or (isinstance(examples.inputs[0], Folder) and fitter.reconstructs())
    return replace(examples, labels=None) if is_unused else examples


def _classes(examples: Examples, count: int | None, reading: Reading) -> list[str] | None:
    if not examples.labels or not (classes := find_classes(examples.labels, count)):
        return None
    path = examples.labels.source.path
    if len(classes) < 2 or len(classes) > (count or math.inf):
        wanted = f"the model has {count}" if len(classes) > 1 else "it takes two to tell apart"
        raise Error(f"{path} has {len(classes)} classes ({listed(classes)}), but {wanted}")
    counts = Counter(examples.labels.values.ravel().tolist())
    entries = [f"{number} {name} ({counts[name]:,})" for number, name in enumerate(classes)]
    reading.notes.append(f"classes, with their examples: {listed(entries, 40)}")
    return classes
