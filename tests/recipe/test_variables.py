import os
from pathlib import Path

import numpy as np
import pytest

from harness import read_nifti, refusal, vol, vol_json, write_nifti

RECIPE = """
input t1
input mask {stem}-mask.nii
set fwhm = 2
output smoothed {stem}-{fwhm}mm.nii
output surface

smooth --fwhm {fwhm} -o {smoothed}
isosurface --level 0 -o {surface}
read {t1}
stats --mask {mask}
"""
VOXELS = np.random.default_rng(5).normal(0, 9, (8, 9, 10)).astype(np.float32)


@pytest.fixture(autouse=True)
def files(in_own_folder):
    write_nifti("in.nii", VOXELS)
    write_nifti("in-mask.nii", (VOXELS > 0).astype(np.uint8))
    Path("r.vol").write_text(RECIPE)


def test_defaults_stand_in_and_an_unnamed_output_is_left_out():
    assert vol_json("run", "r.vol", "in.nii")["count"] == (VOXELS > 0).sum()
    assert sorted(os.listdir()) == ["in-2mm.nii", "in-mask.nii", "in.nii", "r.vol"]
    vol("smooth", "in.nii", "--fwhm", 2, "-o", "plain.nii")
    assert Path("in-2mm.nii").read_bytes() == Path("plain.nii").read_bytes()


@pytest.mark.parametrize("name", ["a b.nii", "it's \"$HOME\".nii", "{fwhm}.nii", "then", "-o.nii"])
def test_a_value_stays_one_value(name):
    write_nifti("low.nii", (VOXELS < -3).astype(np.uint8))
    os.rename("low.nii", name)
    figures = vol_json("run", "r.vol", f"--mask={name}", "--t1", "in.nii", "--fwhm", 3,
                       "--surface", f"./{name}.ply")
    assert figures["count"] == (VOXELS < -3).sum()
    assert Path("in-3mm.nii").exists() and Path(f"{name}.ply").exists()


def test_a_shipped_recipe_is_found_by_name_unless_one_is_here():
    vol("run", "rock-core", "in.nii", "-o", "pores.ply")
    assert Path("in-porosity.csv").exists()
    Path("rock-core.vol").write_text("stats")
    assert vol_json("run", "rock-core.vol", "in.nii")["count"] == VOXELS.size


def test_an_output_passes_over_steps_that_measure():
    Path("r.vol").write_text("normalize\nstats\n")
    figures = vol_json("run", "r.vol", "in.nii", "-o", "z.nii", "-o", "z.csv")
    assert figures["sd"] == pytest.approx(1) == read_nifti("z.nii").std()
    assert Path("z.csv").read_text().startswith("count,")


@pytest.mark.parametrize("line, words, status, advice", [
    ("read {t1}\nsmooth --fwhm {fwmh}", "", 2, "line 13 of the recipe: Nothing is called {fwmh}"),
    ("read {t1}\nmedian --radius x", "", 2, "line 13"),
    ("read {surface}", "", 2, "{surface} has no value"),
    ("read {t1} -o {smoothed}", "", 2, "Two outputs"),
    ("read absent.nii", "", 1, "absent.nii: Cannot open"),
    ("read {t1} -o no/a.nii", "", 1, "does not exist"),
    ("read {t1} b.nii", "", 2, "b.nii. To save the result there, put -o before it"),
    ("set level", "", 2, "needs --level"),
    ("set fwhm 3", "", 2, "declared twice"),
    ("set threads 3", "", 2, "option of the command"),
    ("set a b c", "", 2, "quotes"),
    ("", "--fwhm wide", 2, "line 8"),
    ("", "--surfac a.ply", 2, "did you mean --surface"),
    ("", "in-mask.nii in.nii", 2, "no input left"),
])
def test_a_recipe_is_checked_whole_before_any_work(line, words, status, advice):
    Path("r.vol").write_text(RECIPE + line)
    assert advice in refusal("run", "r.vol", "in.nii", *words.split(), status=status)
    assert sorted(os.listdir()) == ["in-mask.nii", "in.nii", "r.vol"]


def test_a_later_version_is_refused_before_its_steps_are_read():
    Path("r.vol").write_text("# From the future\nversion 2\nteleport --far\n")
    assert "r.vol: line 2: This recipe is in version 2" in refusal("run", "r.vol", "in.nii")


def test_a_piped_recipe_may_come_from_another_editor():
    text = "\ufeffversion 1\r\nstats \\\r\n  --mask in-mask.nii\r\n"
    assert vol_json("run", "-", "in.nii", input=text)["count"] == (VOXELS > 0).sum()


def test_a_mesh_is_blamed_where_a_volume_is_needed_and_not_the_output():
    said = refusal("smooth", "part.stl", "--fwhm", 2, "-o", "x.ply", status=2)
    assert "smooth needs a volume, but part.stl holds a mesh" in said
