import csv
import gzip
import json
from pathlib import Path

import pytest

from harness import refusal, vol, vol_json

ROWS = [
    {"label": 1, "name": "Frontal, left", "mean": 1234.5},
    {"label": 2**62 + 1, "name": "Île", "mean": None},
    {"label": 3, "name": None, "mean": -0.125},
]
CLEAN = f'label,name,mean\n1,"Frontal, left",1234.5\n{2**62 + 1},Île,\n3,,-0.125\n'
GERMAN = f"label;name;mean\n1;Frontal, left;1.234,5\n{2**62 + 1};Île;n/a\n3;;-0,125\n"


def write(text, name="table.csv"):
    Path(name).write_bytes(text.encode())
    return name


def read(text, *words):
    return vol_json("convert", write(text), *words)


@pytest.mark.parametrize("text", [
    CLEAN,
    GERMAN,
    GERMAN.replace(";", "\t"),
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r").rstrip(),
    "sep=;\n" + GERMAN.replace("\n", ";\n;;;\n\n"),
    "Means, by label\n\n" + GERMAN,
    "Means by label,,\n# in mm, by hand, twice\n" + CLEAN,
    CLEAN.replace("1234.5", '"1,234.5"').replace("-0.125", " −1.25E-1 ").replace("Île,", "Île,NA"),
])
def test_tables_are_read_as_saved(text):
    assert read(text) == ROWS


def test_gzip_and_units():
    text = "time\tsize\ns\tmm\n1\t2\n3\t4\n"
    Path("table.tsv.gz").write_bytes(gzip.compress(text.encode()))
    result = vol("convert", "table.tsv.gz", "--json")
    assert json.loads(result.stdout) == [{"time": 1, "size": 2}, {"time": 3, "size": 4}]
    assert "units" in result.stderr


@pytest.mark.parametrize("row, is_units", [("-,-", True), ("–,", True), ("n/a,n/a", False),
                                           ("-,7", False)])
def test_dashes_under_the_header_are_units(row, is_units):
    Path("table.csv").write_text(f"a,b\n{row}\n1,2\n3,4\n")
    result = vol("convert", "table.csv", "--json")
    assert len(json.loads(result.stdout)) == 3 - is_units
    assert ("units" in result.stderr) == is_units


def test_numbers_alone_have_no_header():
    assert read("1,2.5\n3,4\n") == [{"column1": 1, "column2": 2.5}, {"column1": 3, "column2": 4}]


def test_codes_keep_their_zeros():
    assert read("subject\n007\n12\n") == [{"subject": "007"}, {"subject": "12"}]


def test_a_doubtful_decimal_mark_is_not_guessed():
    assert "--table-decimal" in refusal("convert", write("a;b\n1;1,234\n"))
    assert read("a;b\n1;1,234\n", "--table-decimal", "point") == [{"a": 1, "b": 1234}]
    assert read("a;b\n0,5;1,234\n") == [{"a": 0.5, "b": 1.234}]


def test_stray_text_is_pointed_out():
    assert "'#DIV/0!' on line 3" in vol("convert", write("a,b\n1,2\n2,#DIV/0!\n3,4\n")).stderr


@pytest.mark.parametrize("text, cause", [
    ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
    ("mean\n1,5\n2,5\n", "Line 2 has 2 cells"),
    ('a,b\n1,"2\n3,4\n', "line 2 is never closed"),
    ("\n\n", "no rows"),
    pytest.param("a," * 70000, "65536 columns", id="wide"),
])
def test_faults_are_named(text, cause):
    assert cause in refusal("convert", write(text))


@pytest.mark.parametrize("line, count, cause", [
    ("1\n", 5000001, "limit is 5000000 lines"),
    (",", 5 << 20, "Line 1 is too long"),
    ("1" + "," * 20000 + "\n", 1000, "limit is 20000000 cells"),
], ids=["lines", "line", "cells"])
def test_a_small_file_that_unpacks_past_the_limits_is_refused(line, count, cause):
    Path("table.csv.gz").write_bytes(gzip.compress(line.encode() * count, 1))
    assert cause in refusal("convert", "table.csv.gz")


def test_other_encodings_are_refused():
    Path("table.csv").write_bytes(CLEAN.encode("utf-16"))
    assert "UTF-8" in refusal("convert", "table.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_text_stays_text_and_reads_back(name):
    texts = ["=SUM(A1)", "+x", "-x", "@x", "'=x", 'a "b"\nc', "a;b\tc", "# d", " e "]
    with open("table.csv", "w", newline="") as file:
        escaped = ["'" + text if text == "'=x" else text for text in texts]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["=name", "value"]] +
                                                          [[text, -0.1] for text in escaped])
    vol("convert", "table.csv", "-o", name)
    assert vol_json("convert", name) == [{"=name": text, "value": -0.1} for text in texts]

    with open(name, newline="") as file:
        rows = list(csv.reader(file, delimiter="," if name == "out.csv" else "\t"))
    assert rows[:2] == [["'=name", "value"], ["'=SUM(A1)", "-0.1"]]
    assert not any(row[0][0] in "=+-@" for row in rows)


def test_writing():
    for name in ["out.csv", "out.tsv", "out.json"]:
        vol("convert", write(GERMAN), "-o", name)
    assert Path("out.csv").read_text() == CLEAN
    assert Path("out.tsv").read_text().endswith("3\tn/a\t-0.125\n")
    assert json.loads(Path("out.json").read_text()) == ROWS


def test_figures_make_one_row():
    vol("info", write(CLEAN), "-o", "info.csv")
    assert vol_json("convert", "info.csv")[0]["rows"] == 3
