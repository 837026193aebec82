"""The trials that every operator gets from its cases, with no code of its own."""

import importlib
import itertools
import pkgutil
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import numpy as np

from ..dtypes import CODES, DType
from ..manifest import RUNNABLE
from . import cases
from .case import Case
from .mutate import SHAPE_CHANGES, elements, fixed_dtypes, make_extreme, mutate, resize
from .trial import Trial

FLOAT32: DType = np.dtype(np.float32)
MUTANTS = 40  # for each operator and draw
SMALL = 5000  # elements in a case that is cheap enough to vary freely


@cache
def cases_by_operator() -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = {name: [] for name in RUNNABLE}
    for module in pkgutil.iter_modules(cases.__path__):
        for case in importlib.import_module(f"{cases.__name__}.{module.name}").CASES:
            found[case.op].append(case)
    return found


def _trial(case: Case, random: Random, dtype: DType | None = None, **options: Any) -> Trial:
    """Float32 has the most code paths, so it gets a third of the trials that leave the dtype open."""
    if dtype is None:
        dtype = FLOAT32 if FLOAT32 in case.dtypes and random.random() < 0.3 else random.choice(case.dtypes)
    return Trial(case, dtype, random.getrandbits(32), **options)


def _as_written(written: list[Case], random: Random, draws: int) -> Iterator[Trial]:
    """Each case in float32 and in a sample of its other dtypes, and each dtype in some case."""
    seen = set()
    for case in written:
        order = sorted(
            random.sample(case.dtypes, len(case.dtypes)), key=lambda dtype: (dtype != FLOAT32, dtype in seen)
        )
        for dtype in order[: 3 * max(draws, 1)]:
            seen.update([] if case.blame else [dtype])
            yield _trial(case, random, dtype, as_written=True)
    for case in written:
        for dtype in case.dtypes:
            if dtype not in seen and not case.blame:
                seen.add(dtype)
                yield _trial(case, random, dtype, as_written=True)


def _masks(case: Case, random: Random) -> Iterator[Trial]:
    for position, argument in enumerate(RUNNABLE[case.op].inputs):
        for mask in itertools.product((False, True), repeat=argument.length) if argument.code == "M" else ():
            inputs = (*case.inputs[:position], list(mask), *case.inputs[position + 1 :])
            yield _trial(replace(case, inputs=inputs), random, shuffled=random.random() < 0.5)


def _properties(valid: list[Case], small: list[Case], random: Random) -> Iterator[Trial]:
    for case in valid:
        yield _trial(case, random, style="coarse", shuffled=True)
        yield _trial(case, random, style="special", shuffled=random.random() < 0.3)
    for change in SHAPE_CHANGES * 2:
        yield _trial(change(random.choice(small), random), random, shuffled=random.random() < 0.5)
    for case in random.choices(small, k=3):
        same_size = random.getrandbits(32)
        resized = tuple(resize(case, Random(same_size), sizes) for sizes in ((1, 2), (7, 9, 17), (0,), (3, 4)))
        yield _trial(case, random, resized=resized, shuffled=random.random() < 0.3)
    for name in filter(None, RUNNABLE[valid[0].op].flags.get("overlay", "").split(",")):
        for case in random.sample(valid, min(len(valid), 4)):
            yield _trial(case, random, overlay=name, shuffled=random.random() < 0.3)
    for case in random.choices(small, k=2):
        yield _trial(case, random, misfit=True)
        yield from _masks(case, random)


def _mutant(case: Case, random: Random) -> Trial:
    extreme = random.random() < 0.12
    return _trial(
        make_extreme(case, random) if extreme else mutate(case, random),
        random,
        style=random.choice(("plain", "plain", "coarse", "special")),
        extreme=extreme,
        shuffled=random.random() < 0.5,
    )


def trials(op: str, seed: int = 0, draws: int = 1, dtypes: Collection[DType] = CODES) -> list[Trial]:
    """An operator's trials. They depend only on these arguments and on its cases."""
    random = Random(f"{op} {seed}")
    narrowed = (replace(case, dtypes=tuple(d for d in case.dtypes if d in dtypes)) for case in cases_by_operator()[op])
    written = [case for case in narrowed if case.dtypes]
    found = list(_as_written(written, random, draws))
    valid = [case for case in written if not case.blame]
    small = [case for case in valid if elements(case) <= SMALL] or valid
    for _ in range(draws if valid else 0):
        found += _properties(valid, small, random)
        for case in random.choices(small, k=MUTANTS):
            mutant = _mutant(case, random)
            found += [mutant] if fixed_dtypes(mutant.case) <= {*fixed_dtypes(case), *dtypes} else []
    return [trial for trial in found if trial.as_written or elements(trial.case) <= 40 * SMALL]
