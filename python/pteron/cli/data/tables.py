"""A CSV file as a table of cells. Whatever could be read in two ways is refused, with its line."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...dtypes import Array
from ...errors import Error
from ...files import contents
from .reading import Reading, listed

SUFFIXES = (".csv", ".tsv")
LABEL_NAMES = ("label", "labels", "class", "target", "y")

_DELIMITERS = "\t;|,"  # the comma is last, since beside any other it is a decimal mark
_SAMPLE_ROWS = 20
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTHS = {"false": 0.0, "true": 1.0}
_MISSING = re.compile(r"|\?|-+|n/?a|null|[+-]?(nan|inf|infinity)|#[a-z/0]+[!?]?", re.IGNORECASE)


def _number(text: str) -> float:
    """NaN for anything else."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _TRUTHS.get(text.lower(), math.nan)


@dataclass(frozen=True)
class Table:
    """Each distinct text is kept and parsed once, so a table of pixels takes four bytes a cell."""

    path: Path
    cells: Array  # [rows, columns] of indices into `texts` and `values`
    texts: list[str]
    values: Array  # NaN where the text is no number
    lines: Array  # of each row in the file, from 1
    places: Array  # of each column in the file, from 1
    names: list[str] | None  # of the columns, if there is a header
    delimiter: str

    @property
    def width(self) -> int:
        return len(self.places)

    def row_name(self, row: int) -> str:
        return f"line {self.lines[row]} of {self.path}"

    def column_name(self, column: int) -> str:
        return repr(self.names[column]) if self.names and self.names[column] else str(self.places[column])

    def column_list(self) -> str:
        return listed([self.column_name(column) for column in range(self.width)])

    def only(self, columns: Sequence[int]) -> "Table":
        kept = list(columns)
        names = self.names and [self.names[column] for column in kept]
        return replace(self, cells=self.cells[:, kept], places=self.places[kept], names=names)

    def without(self, columns: Sequence[int]) -> "Table":
        return self.only([column for column in range(self.width) if column not in columns])

    def find(self, wanted: str) -> int:
        """A column by its name, or else by its number in the file."""
        named = [column for column, name in enumerate(self.names or ()) if name == wanted]
        found = named or [column for column, place in enumerate(self.places) if str(place) == wanted]
        if len(found) != 1:
            count = "several columns" if found else "no column"
            raise Error(f"{self.path} has {count} {wanted!r}: its columns are {self.column_list()}")
        return found[0]

    def text_columns(self) -> list[int]:
        """Those in which most cells are no numbers."""
        return [int(column) for column in np.flatnonzero(np.isnan(self.values)[self.cells].mean(0) > 0.5)]

    def numbers(self) -> Array:
        """All the cells, as float64."""
        self._refuse(~np.isfinite(self.values), "must be a number")
        self._check_decimal_marks()
        return self.values[self.cells]

    def words(self) -> Array:
        """The cells of the only column, as text."""
        self._refuse(np.array([bool(_MISSING.fullmatch(text)) for text in self.texts]), "must be a label")
        return np.array([self.texts[cell] for cell in self.cells[:, 0]])

    def _refuse(self, is_bad: Array, reason: str) -> None:
        """The first cell whose text is marked in `is_bad`."""
        bad = is_bad[self.cells]
        if bad.any():
            row, column = divmod(int(bad.argmax()), self.width)
            text = self.texts[self.cells[row, column]]
            found = f"is {text[:40]!r}" if text else "is empty"
            raise Error(f"{self.row_name(row)}: column {self.column_name(column)} {found}, but {reason}")

    def _check_decimal_marks(self) -> None:
        """1,234 is a fraction only if another number shows the comma to be this file's decimal mark."""
        numbers = [self.texts[at] for at in np.flatnonzero(np.isfinite(self.values))]
        commas, points = ({text for text in numbers if mark in text} for mark in ",.")
        unusual = commas or (points if self.delimiter == ";" else set())
        if commas and points:
            doubtful, reason = min(commas, points, key=len), "other numbers have the other decimal mark"
        elif unusual and all(map(_THOUSANDS.fullmatch, unusual)):
            doubtful, reason = unusual, "that could be thousands or a fraction"
        else:
            return
        fix = "save the numbers with no thousands separators, and with commas between them and decimal points"
        self._refuse(np.array([text in doubtful for text in self.texts]), f"{reason}: {fix}")


def read_table(path: Path, reading: Reading) -> Table:
    """Less its header, its empty rows and columns, and the columns that are to be skipped."""
    table = _parsed(path, _text(path))
    if _has_header(table) if reading.header is None else reading.header:
        names = [table.texts[cell] for cell in table.cells[0]]
        table = replace(table, cells=table.cells[1:], lines=table.lines[1:], names=names)
    if not len(table.cells):
        raise Error(f"{path} has a header, but no rows")
    _refuse_remarks(table)
    skipped = [table.find(name) for name in reading.skipped]
    if table.names and not table.names[0] and _counts_rows(table):
        reading.notes.append(f"{path}: the first column only numbers the rows, and is left out")
        skipped.append(0)
    return table.without(skipped) if skipped else table


def _text(path: Path) -> str:
    advice = 'is not UTF-8 text: in a spreadsheet, save it as "CSV UTF-8"'
    try:
        text = str(contents(path), "utf-8-sig")
    except UnicodeDecodeError:
        raise Error(f"{path} {advice}") from None
    if "\0" in text:
        raise Error(f"{path} {advice}")
    return text


def _rows(path: Path, text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise Error(f"line {line} of {path} has a quotation mark out of place ({error})") from None


def _delimiter(path: Path, text: str) -> str:
    """The one that parts most of the first rows. Spaces do so only between numbers, since a label may have some."""

    def parts_most(delimiter: str) -> bool:
        rows = [row for _, row in itertools.islice(_rows(path, text[: 2**17], delimiter, False), _SAMPLE_ROWS)]
        parted = [row for row in rows if len(row) > 1 and (delimiter != " " or _NUMBER.fullmatch(row[0]))]
        return 2 * len(parted) > len(rows)

    return next(filter(parts_most, _DELIMITERS + " "), ",")


def _indices() -> dict[str, int]:
    """It numbers each text that it is asked for. The empty one is 0."""
    return defaultdict(itertools.count(1).__next__, {"": 0})


def _parsed(path: Path, text: str) -> Table:
    if declared := re.match(r"sep=([\t;|,])(?=[\r\n])", text):  # which Excel reads and some programs write
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(path, text)
    indices = _indices()
    rows = {
        line: np.array([indices[cell.strip()] for cell in row], np.int32) for line, row in _rows(path, text, delimiter)
    }
    if not rows:
        raise Error(f"{path} is empty")
    composed = _indices()  # an accent may be a character of its own
    cells = np.array([composed[unicodedata.normalize("NFC", text)] for text in indices], np.int32)[
        _rectangle(path, rows)
    ]
    texts = list(composed)
    values, lines, places = np.array(list(map(_number, texts))), np.array(list(rows)), np.arange(cells.shape[1]) + 1
    table = Table(path, cells, texts, values, lines, places, None, delimiter)
    return table.only(np.flatnonzero(cells.any(0)).tolist())


def _rectangle(path: Path, rows: dict[int, Array]) -> Array:
    """Rows may differ only in the empty cells at their ends. Anything else would shift a column."""
    filled = {line: int(np.flatnonzero(row)[-1]) + 1 for line, row in rows.items()}
    [(usual, _)] = Counter(map(len, rows.values())).most_common(1)
    [(usually_filled, _)] = Counter(filled.values()).most_common(1)
    cells = np.zeros((len(rows), usual), np.int32)
    for at, (line, row) in enumerate(rows.items()):
        if filled[line] > usual or len(row) < usually_filled:
            raise Error(f"line {line} of {path} ends after cell {filled[line]}, but most lines have {usually_filled}")
        cells[at, : filled[line]] = row[: filled[line]]
    return cells


def _has_header(table: Table) -> bool:
    """A header has names where the rows below it have numbers."""
    first, texts = table.values[table.cells[0]], [table.texts[cell] for cell in table.cells[0]]
    if len(table.cells) == 1:
        return bool(np.isnan(first).all()) and table.width > 1
    below = replace(table, cells=table.cells[1:])
    worded = below.text_columns()
    numeric = [column for column in range(table.width) if column not in worded]
    names = [texts[x] for x in numeric if np.isnan(first[x]) and _is_name(texts[x])]
    names += [texts[x] for x in worded if texts[x].lower() in LABEL_NAMES and _is_unique(table, x)]
    if names and np.isnan(first[numeric]).all():
        return True
    if names:
        doubt = f"it has both numbers and {names[0][:40]!r}"
    elif _rises_like_names(first[numeric], below.only(numeric)):
        doubt = "its numbers rise, as the numbers of columns do"
    elif odd := [x for x in worded if _is_the_only_unique(table, x)]:
        doubt = f"no other row has {texts[odd[0]][:40]!r}"
    else:
        return False
    raise Error(f"{table.row_name(0)} may be a header or data, since {doubt}: add --header or --no-header")


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and not _MISSING.fullmatch(text)


def _is_unique(table: Table, column: int) -> bool:
    return bool(table.cells[0, column] not in table.cells[1:, column])


def _is_the_only_unique(table: Table, column: int) -> bool:
    """As the name of a column of labels is. Among a few rows, a label may well be."""
    counts = np.unique(table.cells[1:, column], return_counts=True)[1]
    return _is_unique(table, column) and bool(np.median(counts) > 2)


def _rises_like_names(first: Array, below: Table) -> bool:
    """As 0, 1, 2 from pandas do, or years or wavelengths, above rows that look otherwise."""
    if len(first) < 2 or not (np.diff(first) > 0).all() or (first != np.round(first)).any():
        return False
    rows = below.values[below.cells[:_SAMPLE_ROWS]]
    if first[0] in (0, 1) and len(first) > 2 and (np.diff(first) == 1).all():
        return not (np.diff(rows) == 1).all(1).any()
    return len(rows) > 2 and not (rows == np.round(rows)).all(1).any()


def _refuse_remarks(table: Table) -> None:
    counts = np.isfinite(table.values)[table.cells].sum(1)
    if np.median(counts) > 1 and not counts.all():
        advice = "delete titles, units and remarks, and keep one row of names at most"
        raise Error(f"{table.row_name(int(counts.argmin()))} has no numbers: {advice}")


def _counts_rows(table: Table) -> bool:
    """Whether the first column has another whole number for each row, as the index that pandas writes does."""
    column = table.values[table.cells[:, 0]]
    return bool((column == np.round(column)).all()) and len(np.unique(column)) == len(column)
