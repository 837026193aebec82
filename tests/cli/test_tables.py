"""CSV files as spreadsheets save them: the right numbers, or a message that names the cause."""

from pathlib import Path

import pytest

from pteron import Error
from pteron.cli.data.examples import Needs, read_examples
from pteron.cli.data.reading import Reading

CLEAN = "width,height,kind\n1.5,20,cat\n-2.25,3,dog\n0.125,1,cat\n4,5,dog\n"
BARE = CLEAN.partition("\n")[2]
NUMBERS, KINDS = [[1.5, 20], [-2.25, 3], [0.125, 1], [4, 5]], ["cat", "dog", "cat", "dog"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def examples(text, header=None, skipped=(), labels=(), like=None):
    Path("t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_examples([Path("t.csv")], Needs([2], {1}), labels, Reading([0], [1], header, skipped), like)


def read(*args, **options):
    found = examples(*args, **options)
    return found.inputs[0].numbers().tolist(), found.labels.values.tolist()


def each_line(text, form):
    return "".join(form.format(*line.split(","), line=line, at=at) + "\n" for at, line in enumerate(text.splitlines()))


FORMS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.strip,
    "quoted": lambda text: each_line(text, '"{}", "{}","{}"'),
    "spaces": lambda text: each_line(text, " {} , {}\u00a0, {} "),
    "empty rows": lambda text: "\n,,\n" + text.replace("\n", "\n\n") + ",,\n , ,\n",
    "empty columns": lambda text: each_line(text, ",{},,{},{},,"),
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: each_line(text, '"{}",{},{}').replace(".", ","),
    "declared delimiter": lambda text: "sep=;\n" + text.replace(",", ";"),
    "only spaces": lambda text: text.replace(",", "  "),
    "labels first": lambda text: each_line(text, "{2},{0},{1}"),
}


@pytest.mark.parametrize("text", [CLEAN, BARE], ids=["header", "no header"])
@pytest.mark.parametrize("form", FORMS)
def test_each_way_to_save_a_table_gives_the_same_rows(form, text):
    assert read(FORMS[form](text)) == (NUMBERS, KINDS)


def test_columns_are_chosen_by_name_or_number():
    numeric = CLEAN.replace("cat", "0").replace("dog", "1")
    expected = NUMBERS, [[0], [1], [0], [1]]
    first = each_line(numeric, "{2},{0},{1}")
    assert read(numeric) == read(first.replace("kind", "Label")) == expected
    assert read(first, labels=["kind"]) == read(first, labels=["1"]) == expected
    assert read(each_line(numeric, "n{at},{line}"), skipped=["n0"]) == expected
    assert read(each_line(numeric, "{at},{line}")[1:]) == expected  # the index of pandas
    assert read(each_line(numeric, "{2},{1},{0}"), like=examples(numeric)) == expected
    assert read(first.partition("\n")[2], labels=["kind"], like=examples(first, labels=["kind"])) == expected


def test_an_accent_is_the_same_in_both_its_forms():
    assert read(BARE.replace("cat", "e\u0301t", 1).replace("cat", "\u00e9t") * 2)[1] == ["\u00e9t", "dog"] * 4


def test_a_first_row_in_doubt_is_what_the_option_says():
    assert read("0,1,kind\n" + BARE, header=True) == (NUMBERS, KINDS)
    assert read("0,1,cat\n" + BARE, header=False) == ([[0, 1], *NUMBERS], ["cat", *KINDS])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.encode("utf-16"), 'not UTF-8 text: in a spreadsheet, save it as "CSV UTF-8"'),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (CLEAN.replace("cat", "chât").encode("cp1252"), "not UTF-8"),
        (",,\n", "t.csv is empty"),
        ("a,b,c\n", "a header, but no rows"),
        ("Pets\n" + CLEAN, "line 1 of t.csv ends after cell 1, but most lines have 3"),
        ("Pets,,\n" + CLEAN, "line 2 of t.csv has no numbers: delete titles"),
        (CLEAN.replace("-2.25", "-2,25"), "line 3 of t.csv ends after cell 4"),
        (CLEAN.replace("-2.25,", ""), "line 3 of t.csv ends after cell 2"),
        (CLEAN.replace("-2.25", ""), "line 3 of t.csv: column 'width' is empty"),
        (CLEAN.replace("-2.25", "nan"), "line 3 of t.csv: column 'width' is 'nan', but must be a number"),
        (CLEAN.replace("-2.25", '"-2.25'), "line 3 of t.csv has a quotation mark"),
        (CLEAN.replace("3,dog", "3,#N/A"), "line 3 of t.csv: column 'kind' is '#N/A', but must be a label"),
        (CLEAN.replace("20", '"1,020"'), "line 2 of t.csv: column 'height' is '1,020', but other numbers"),
        ('a,b,c\n1,"1,020",0\n3,2,1\n', "line 2 of t.csv: column 'b' is '1,020', but that could be thousands"),
        ("a;b;c\n1;1.020;0\n3;2;1\n", "could be thousands"),
        (BARE.replace("1.5", "NA"), "line 1 of t.csv: column 1 is 'NA'"),
        (BARE.replace("1.5", "1.5x"), "line 1 of t.csv may be a header or data"),
        ("0,1,2\n7,3,0\n5,5,1\n", "its numbers rise"),
        ("400,410,kind\n" + "0.5,0.2,cat\n0.1,0.3,dog\n" * 2, "its numbers rise"),
        ("400.5,410.5,kind\n" + BARE * 2, "no other row has 'kind'"),
        (each_line(CLEAN, "id{at},{line}"), "has 4 columns .* leave a column out with --skip-column"),
        ("5,2,0\n3,1,0\n", "column 3 of t.csv never changes: name the labels with --label"),
        ("id,a,b\nx1,5,2\nx2,3,1\nx3,3,0\n", "column 'id' of t.csv has another text in each row"),
        ("class,a,target\n5,2,0\n3,1,1\n", "could be in any of the columns 'class', 'target'"),
    ],
)
def test_what_could_be_misread_is_refused(text, message):
    with pytest.raises(Error, match=message):
        read(text)
