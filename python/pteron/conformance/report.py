"""The outcome of a run, as text, JSON or JUnit XML."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ..manifest import OPERATORS
from .isolate import Failure


class Result(NamedTuple):
    op: str
    trials: int  # 0 when the check does not apply to this operator
    failures: list[Failure]
    seconds: float


def lines(result: Result, shown: int = 0) -> Iterator[str]:
    """The first few failures that differ in more than their numbers."""
    kinds: dict[str, Failure] = {}
    for failure in result.failures:
        kinds.setdefault(re.sub(r"[-\d., ]+", "", failure.problem)[:48], failure)
    yield f"{result.op}: {len(result.failures)} of {result.trials} trials failed"
    for failure in list(kinds.values())[:shown]:
        yield f"  {failure.trial}"
        yield f"    {failure.problem}"


def summary(results: list[Result]) -> str:
    failed, skipped = sum(bool(r.failures) for r in results), sum(not r.trials for r in results)
    counts = f"{len(results) - failed - skipped} operators passed, {failed} failed"
    return f"{counts}{f', {skipped} skipped' if skipped else ''} ({sum(r.trials for r in results):,} trials)"


def as_json(results: list[Result]) -> dict[str, Any]:
    return {
        "version": 1,
        "passed": not any(result.failures for result in results),
        "operators": {r.op: {"trials": r.trials, "failures": [f._asdict() for f in r.failures]} for r in results},
    }


def as_junit(results: list[Result]) -> bytes:
    """One test for each operator, in a class for its family."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="pteron.conformance",
        tests=str(len(results)),
        failures=str(sum(bool(result.failures) for result in results)),
        skipped=str(sum(not result.trials for result in results)),
    )
    for result in results:
        test = ElementTree.SubElement(
            suite, "testcase", classname=OPERATORS[result.op].family, name=result.op, time=f"{result.seconds:.3f}"
        )
        if result.failures:
            failure = ElementTree.SubElement(test, "failure", message=next(lines(result)))
            failure.text = "\n".join(f"{trial}\n  {problem}" for trial, problem in result.failures)
        elif not result.trials:
            ElementTree.SubElement(test, "skipped")
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
