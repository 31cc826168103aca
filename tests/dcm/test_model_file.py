"""Model files as people type them."""
from pathlib import Path

import pytest

from dcm_kit import MATCHED, SHARED, dcm, read_means, read_numbers, simulate, write_table
from harness import refusal

HAEMODYNAMIC = ["transit EVC", "transit OFA", "transit PPA", "decay", "epsilon"]
TERMS = ["A EVC->EVC", "A EVC->OFA", "A EVC->PPA", "A OFA->EVC", "A OFA->OFA", "A PPA->EVC",
         "A PPA->PPA", "B[faces] EVC->OFA", "B[places] EVC->PPA", "C visual->EVC", *HAEMODYNAMIC]
PLAIN = SHARED + MATCHED


@pytest.fixture(autouse=True)
def data(in_own_folder):
    simulate({}, blocks=3)


def terms(model):
    dcm(model, "--iterations", 1)
    return list(read_means())


@pytest.mark.parametrize("model", [
    PLAIN,
    PLAIN.upper(),
    PLAIN.lower().replace(" ", " \t\u00a0"),
    "\ufeff# A title\r\n\r\n" + PLAIN.replace("\n", " # why\r\n"),
    PLAIN.replace("\n", "; % why\n  "),
    PLAIN.replace("<->", "↔").replace("->", "→"),
    PLAIN.replace(" <-> ", "<=>").replace(" -> ", "–>"),
    PLAIN.replace("EVC -> OFA", "OFA <-- EVC").replace("visual drives", "visual -->"),
    PLAIN.replace("version", "Version:").replace("regions EVC, OFA,", 'Regions = "EVC" OFA and'),
    PLAIN.replace("EVC <-> OFA\nEVC <-> PPA", "OFA <-> EVC <-> PPA"),
    PLAIN.replace("EVC <-> OFA\nEVC <-> PPA", "EVC -> OFA, PPA\nOFA, PPA -> EVC\nEVC -> OFA"),
    SHARED + "inputs: faces, places\nModel: the one\n" + MATCHED,
], ids=lambda model: "")
def test_spellings_give_the_same_model(model):
    assert terms(model) == TERMS


def test_names_may_hold_spaces_commas_and_hyphens():
    names = ["Left-V1", "Lateral cortex, superior", "Région 3"]
    write_table("series.tsv", names, read_numbers("series.tsv"))
    assert terms("version 1\nregions left-v1, RÉGION 3\nregion LOC = Lateral cortex, superior\n"
                 "Left-V1->région 3->LOC\nvisual drives Left-V1")[:5] == [
        "A Left-V1->Left-V1", "A Left-V1->Région 3", "A Région 3->Région 3", "A Région 3->LOC",
        "A LOC->LOC"]


@pytest.mark.parametrize("model, message", [
    (PLAIN.replace("version 1\n", ""), "line 1: A model file starts with the line 'version 1'"),
    (PLAIN.replace("version 1", "version 2"), "line 1: This is version 2"),
    (PLAIN.replace("OFA,", "OFC,"), "line 2: The series have no column 'OFC'; did you mean OFA?"),
    (PLAIN.replace("OFA,", "OFA, ofa,"), "line 2: The name 'OFA' is already in use"),
    (PLAIN + "\nEVC -> ppaa", "line 9: The model has no region 'ppaa'; did you mean PPA?"),
    (PLAIN + "EVC -> amygdala", "no region 'amygdala'; there are: EVC, OFA, PPA"),
    (PLAIN + "face drives OFA", "line 8: There is no input 'face'; did you mean faces?"),
    (PLAIN + "faces modulats OFA", "line 8: 'modulats' is not understood; did you mean modulates?"),
    (PLAIN + "EVC OFA", "line 8: 'EVC OFA' is not understood"),
    (PLAIN + "EVC ->", "line 8: A name is missing"),
    (PLAIN + "faces modulates", "line 8: A name is missing"),
    (PLAIN + "input all =", "line 8: A name is missing"),
    (PLAIN + "input faces = places", "line 8: The name 'faces' is already in use"),
    (PLAIN + "model a\nmodel A", "line 9: The name 'A' is already in use"),
    (PLAIN + "model a\nregion X = EVC", "line 9: List all the regions above the first 'model'"),
    ("version 1\nEVC -> OFA", "line 2: List the regions before this line"),
    ("version 1\nregions EVC\nmodel idle", "Nothing drives the model 'idle'"),
    (PLAIN + "".join(f"region R{n} = EVC\n" for n in range(14)), "'R13' is one too many"),
    (PLAIN + "-" * 100000, "line 8: The line is too long"),
    ("", "There are no regions"),
], ids=lambda value: value[-20:])
def test_mistakes_are_named(model, message):
    said = dcm(model, status=2)
    assert "model.txt: " in said and message in said


def test_odd_models_are_fitted_with_a_warning():
    said = dcm("version 1\nregions EVC OFA PPA\nvisual drives EVC\nfaces modulates EVC -> OFA")
    assert "no driving input reaches PPA" in said and "does not list that connection" in said


def test_an_unknown_model_is_named():
    assert "did you mean first?" in dcm(SHARED + "model first", "--only", "frist", status=2)


def test_the_model_file_is_not_written_over():
    Path("model.tsv").write_text(PLAIN)
    refusal("dcm", "series.tsv", "--inputs", "inputs.tsv", "--tr", 2, "--models", "model.tsv",
            "-o", "model.tsv", status=2)
    assert Path("model.tsv").read_text() == PLAIN
