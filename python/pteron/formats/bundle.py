"""A .bpte file: a program, bundled with test cases for its methods."""

from typing import NamedTuple

from ..dtypes import Array, Number
from .container import described_tensor, tensor_data
from .tables import Buffer, Source, Table

IDENTIFIER = b"BP08"


class Case(NamedTuple):
    inputs: list[Array | Number]
    outputs: list[Array | Number]  # empty if the bundle expects nothing


def is_bundle(content: Buffer) -> bool:
    return bytes(content[4:8]) == IDENTIFIER


def _root(bundle: Buffer) -> Table:
    source = Source(bundle)
    return Table(source, "Bundle", source.follow(0))


def bundled_program(bundle: Buffer) -> bytes:
    return bytes(_root(bundle).program)


def bundled_cases(content: Buffer) -> dict[str, list[Case]]:
    """The test cases of each method that has some. A plain program has none."""
    cases: dict[str, list[Case]] = {}
    for suite in _root(content).suites if is_bundle(content) else ():
        for case in suite.cases:
            cases.setdefault(suite.method or "", []).append(Case(_values(case.inputs), _values(case.outputs)))
    return cases


def _values(tables: list[Table]) -> list[Array | Number]:
    entries = [table.content for table in tables]
    return [tensor_data(described_tensor(x), x.data) if x.kind == "BundleTensor" else x.value for x in entries]
