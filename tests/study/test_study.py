"""`vol fmri`, on made-up studies whose answers are known and on the real ones."""
import json
import os
import re
from pathlib import Path

import nibabel
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from glm_kit import (FMRI, HAXBY_MASK, LOCALIZER, make_series, read_table, reference, write_events,
                     write_run)
from harness import (SANITIZED, TEMPLATES, needs_data, read_nifti, refusal, vol, vol_json,
                     write_nifti)

slow = pytest.mark.skipif(SANITIZED, reason="Smaller studies cover the same code")
NO_OPENGL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}


def add_run(name, voxels=None, events=True):
    folders = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
    stem = Path("bids", *folders, "func", name)
    if events:
        write_events(f"{stem}_events.tsv")
    return write_run(Path(f"{stem}_bold.nii.gz"), voxels)


def test_sessions_and_tasks_get_a_model_each_and_runs_share_one():
    for seed, name in enumerate(["ses-a_task-x_run-10", "ses-a_task-x_run-2", "ses-b_task-x"]):
        add_run(f"sub-1_{name}", make_series(seed=seed))
    add_run("sub-1_ses-b_task-rest", events=False)
    add_run("sub-2_task-x")
    result = vol("fmri", "bids", "-o", "out", "--subject", "sub-1", "--no-realign", "--fwhm", 0,
                 "--contrast", "face - house", "--contrast", "any = face, house", "--json",
                 env=NO_OPENGL)
    assert [(row["model"], row["contrast"], row["runs"]) for row in json.loads(result.stdout)] == [
        (f"sub-1_ses-{session}_task-x", contrast, runs)
        for session, runs in (("a", 2), ("b", 1)) for contrast in ("faceMinusHouse", "any")]
    assert "task-rest: 2 of the 2 contrasts are left out" in result.stderr
    assert "The report lacks a picture" in result.stderr
    assert Path("out/sub-1/ses-b/func/sub-1_ses-b_task-rest_desc-preproc_bold.json").exists()
    assert not Path("out/sub-2").exists() and not list(Path("out").rglob("*.part"))
    assert not list(Path("out").rglob("*.json.vol"))
    description = json.loads(Path("out/dataset_description.json").read_text())
    assert description["GeneratedBy"][0]["Name"] == "volscope"
    assert description["DatasetLinks"] == {"raw": Path("bids").resolve().as_uri()}

    stem = "out/sub-1/ses-a/func/sub-1_ses-a_task-x"
    assert Path(f"{stem}_contrast-any_stat-F_statmap.nii.gz").exists()
    z = read_nifti(f"{stem}_contrast-faceMinusHouse_stat-z_statmap.nii.gz")
    for runs in ("bids/*/ses-a/func/*_bold.nii.gz", "out/*/ses-a/func/*preproc_bold.nii.gz"):
        vol("glm", *Path().glob(runs), "--contrast", "face - house", "-o", "z.nii")
        np.testing.assert_allclose(z, read_nifti("z.nii"), atol=1e-3)


@pytest.mark.parametrize("sidecar, tr", [
    ({"RepetitionTime": 1.8, "SliceTiming": [0, 1.2, 0.6]}, 1.8),
    ({"RepetitionTime": 2, "SliceTiming": [0, 1, 0.5], "SliceTimingCorrected": True,
      "StartTime": 0.5}, 2),
    ({"VolumeTiming": [n // 2 * 4.5 + n % 2 for n in range(64)],
      "SliceTiming": [0, 0.6, 0.3]}, None),
], ids=["other-tr", "corrected", "sparse"])
def test_derivatives_keep_their_timing(sidecar, tr):
    raw = add_run("sub-1_ses-a_task-x")
    add_run("sub-1_ses-b_task-x")
    Path("bids/task-x_bold.json").write_text(json.dumps(sidecar))
    vol("fmri", "bids", "-o", "out", "--session", "a", "--no-realign", "--fwhm", 0,
        "--contrast", "face", env=NO_OPENGL)
    assert os.listdir("out/sub-1/ses-a") and not Path("out/sub-1/ses-b").exists()

    stem = "out/sub-1/ses-a/func/sub-1_ses-a_task-x"
    saved = json.loads(Path(f"{stem}_desc-preproc_bold.json").read_text())
    assert saved["Sources"] == [f"bids:raw:{raw.relative_to('bids')}"]
    assert saved.get("RepetitionTime") == tr
    assert saved.get("VolumeTiming") == sidecar.get("VolumeTiming")

    timed = ["slice-timing", raw, "--reference-time", 0.6, "then", "glm", "--reference-time", 0.6]
    by_hand = timed if tr == 1.8 else ["glm", raw]
    for words in by_hand, ["glm", f"{stem}_desc-preproc_bold.nii.gz"]:
        result = vol(*words, "--contrast", "face", "-o", "z.nii")
        np.testing.assert_allclose(read_nifti(f"{stem}_contrast-face_stat-z_statmap.nii.gz"),
                                   read_nifti("z.nii"), atol=1e-3)
    assert result.stderr == ""


def test_a_bad_subject_does_not_stop_the_rest_and_text_stays_text():
    add_run("sub-1_task-x").write_text("<script>not a scan")
    add_run("sub-2_task-<b>&")
    message = refusal("fmri", "bids", "-o", "out", "--no-realign", "--contrast",
                      "<script>alert(1)</script> = face", env=NO_OPENGL)
    assert "sub-1_task-x failed" in message and "1 of 2 subjects failed: sub-1." in message
    assert "sub-1_task-x_bold.nii.gz" in Path("out/sub-1.html").read_text()

    page = Path("out/sub-2.html").read_text()
    assert "task-&lt;b&gt;&amp;" in page and "&lt;script&gt;" in page and "<script" not in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert list(Path("out/sub-2/func").glob("*stat-z_statmap.nii.gz"))


@pytest.mark.parametrize("words, status, message", [
    (["bids", "-o", "out", "--contrast", "face - hose"], 1, "Did you mean"),
    (["bids", "-o", "out", "--subject", "01"], 1, "no sub-01. It has: 1"),
    (["bids", "-o", "out", "--session", "a"], 1, "no ses-a. It has: none"),
    (["bids", "-o", "out", "--task", "y"], 1, "no task-y. It has: x"),
    (["bids", "-o", "out", "--contrast", "a = face; a = house"], 2, "a name of its own"),
    (["bids", "-o", "out", "--atlas", "a.nii"], 2, "needs --template"),
    (["bids", "-o", "bids/"], 2, "a folder of its own"),
    (["bids/sub-1", "-o", "out"], 1, "top folder"),
    (["bids", "bids", "-o", "out"], 2, "one input too many"),
    (["-o", "out"], 2, "needs a folder"),
])
def test_mistakes_are_named_before_any_work(words, status, message):
    add_run("sub-1_task-x")
    assert message.lower() in refusal("fmri", *words, status=status).lower()
    assert not list(Path().rglob("*preproc*"))


def move(angles, shift, scale=1):
    matrix = np.eye(4)
    matrix[:3] = np.c_[scale * Rotation.from_euler("xyz", angles, True).as_matrix(), shift]
    return matrix


@slow
def test_a_known_spot_lands_in_its_place_in_the_template():
    """The T1 is a whole head. The template is its brain, with a header that says "scanner"."""
    head, brain = (np.asarray(nibabel.load(TEMPLATES / f"{name}.nii.gz").dataobj)[::3, ::3, ::3]
                   for name in ("ch2", "ch2bet"))
    affine = nibabel.load(TEMPLATES / "ch2.nii.gz").affine @ np.diag([3, 3, 3, 1])
    template = nibabel.Nifti1Image(brain, None)
    template.set_sform(affine, "scanner")
    nibabel.save(template, "colin.nii")
    to_t1 = move([8, 0, -5], [6, -10, 4], 0.9)
    Path("bids/sub-1/anat").mkdir(parents=True)
    write_nifti("bids/sub-1/anat/sub-1_T1w.nii", head, affine=to_t1 @ affine)

    run = add_run("sub-1_task-x")
    vol("glm", run, "--contrast", "face", "--save-design", "design.tsv")
    grid = affine @ np.diag([2, 2, 2, 1])
    epi = ndimage.gaussian_filter(np.where(brain > 0, 1000 - 4.0 * brain, head), 0.8)
    voxels = epi[::2, ::2, ::2, None] + np.zeros(64)
    voxels += np.random.default_rng(2).normal(0, 5, voxels.shape)
    voxels[21, 12, 9] += 60 * np.loadtxt("design.tsv", skiprows=1)[:, 0]
    write_nifti(run, voxels.astype(np.int16), affine=move([-6, 4, 0], [0, 5, -9]) @ to_t1 @ grid)

    result = vol("fmri", "bids", "-o", "out", "--contrast", "face", "--tr", 2, "--no-realign",
                 "--template", "colin.nii", "--atlas", TEMPLATES / "aal.nii.gz")
    stem = "out/sub-1/func/sub-1_task-x_space-colin"
    peak = read_table(f"{stem}_contrast-face_clusters.tsv")[0]
    assert np.linalg.norm([peak[axis] for axis in "xyz"] - (grid @ [21, 12, 9, 1])[:3]) < 4.5
    assert peak["region"] == "Fusiform_R" and result.stderr == ""
    assert Path("out/sub-1.html").read_text().count('<figure class="registration">') == 2
    assert json.loads(Path(f"{stem}_desc-preproc_bold.json").read_text())["SpatialReference"] == \
        Path("colin.nii").resolve().as_uri()


@needs_data
@slow
def test_a_head_that_lies_back_to_front_is_warned_of():
    """`register` itself lets this fit pass."""
    run = nibabel.load(LOCALIZER).slicer[..., :3]
    write_nifti(add_run("sub-1_task-x"), np.asarray(run.dataobj),
                affine=np.diag([1, -1, 1, 1]) @ run.affine)
    result = vol("fmri", "bids", "-o", "out", "--tr", 2, "--no-realign", "--template",
                 FMRI / "normalise/mni152_2009a_sym_t1_brain_3mm.nii.gz", env=NO_OPENGL)
    assert "fit to the template is doubtful" in result.stderr


@needs_data
@slow
def test_the_localizer_agrees_with_spm_and_nilearn():
    rows = vol_json("fmri", FMRI / "localizer", "-o", "out", "--fwhm", 8, "--no-slice-timing",
                    "--contrast", "places = house + scene - face - body")
    stem = "out/sub-02/func/sub-02_task-objectcategories"
    z = read_nifti(f"{stem}_contrast-places_stat-z_statmap.nii.gz")
    mask = reference("localizer/mask") > 0
    assert np.corrcoef(z[mask], reference("localizer/realigned_places_z")[mask])[0, 1] > 0.98
    assert np.unravel_index(z.argmax(), z.shape) == (9, 10, 13)

    peaks = read_table(f"{stem}_contrast-places_clusters.tsv")
    assert peaks[peaks["peak"] == 1]["voxels"].sum() <= rows[0]["positive"] + rows[0]["negative"]
    kinds = set(re.findall('<figure class="(.*?)"', Path("out/sub-02.html").read_text()))
    assert kinds >= {"translation", "rotation", "displacement", "carpet", "design", "map", "peak"}


@needs_data
@slow
def test_single_slices_agree_with_nilearn():
    Path("bids/sub-1/func").mkdir(parents=True)
    for path in (FMRI / "haxby/sub-1/func").glob("*1slice*"):
        os.symlink(path, f"bids/sub-1/func/{path.name}")
    vol("fmri", "bids", "-o", "out", "--contrast", "face - house", "--no-realign", "--fwhm", 0,
        env=NO_OPENGL)
    z = read_nifti(next(Path("out").rglob("*stat-z_statmap.nii.gz")))
    mask = (read_nifti(HAXBY_MASK) > 0) & (z != 0)
    assert mask.sum() > 520 and np.unravel_index(z.argmin(), z.shape) == (14, 15, 0)
    np.testing.assert_allclose(z[mask], reference("haxby/fixed_ar1_face-house_z")[mask], atol=0.25)
